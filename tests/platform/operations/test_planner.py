import pytest
from django.db import connection

from shroom_platform.accounts.models import User
from shroom_platform.operations.planner import advise_postgresql
from tests.harness.services import eventually


def measured_rows():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_force_next_flush()")
        advise_postgresql()
        cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'accounts_user'")
        return cursor.fetchone()[0]


@pytest.mark.only_on("postgresql")
@pytest.mark.django_db(transaction=True)
def test_a_table_that_has_doubled_is_measured_at_once():
    User.objects.bulk_create(User(username=f"user-{number}") for number in range(40))
    eventually(lambda: measured_rows() == 40, 20)  # too few rows for PostgreSQL's own ANALYZE
