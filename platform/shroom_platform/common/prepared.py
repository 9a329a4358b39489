"""Queries whose SQL is built once, for the code that runs on every upload.

Django takes about ten times as long to build a simple query as the database takes to run it. This
is the only module that relies on the insides of its ORM.
"""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import connections, models
from django.db.models import QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")


class _Placeholder(models.Expression):
    """Stands for an argument while a query is built, and then among the parameters of its SQL."""

    def __init__(self, place: int) -> None:
        super().__init__(output_field=models.Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that builds a query into one that runs it and returns its rows.

    The function is called only once, with placeholders. So it must do nothing with its arguments
    but compare fields with them, and they must be ids or texts, given by position.
    """

    @cache
    def compiled(count: int) -> tuple[QuerySet[Any, Row], Any, str, Any]:
        untyped: Callable[..., QuerySet[Any, Row]] = build
        template = untyped(*map(_Placeholder, range(count)))
        compiler = template.query.get_compiler(template.db)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda _: converters
        return template, compiler, sql, parameters

    @wraps(build)
    def run(*arguments: P.args, **_: P.kwargs) -> list[Row]:
        template, compiler, sql, parameters = compiled(len(arguments))
        values = [arguments[p.place] if isinstance(p, _Placeholder) else p for p in parameters]
        compiler = copy(compiler)
        compiler.connection = connections[compiler.using]  # each thread has its own
        compiler.as_sql = lambda: (sql, values)
        rows: Any = template.all()
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)

    return run


def first(rows: list[Row]) -> Row | None:
    return rows[0] if rows else None


def set_prefetched(instance: models.Model, relation: str, rows: Iterable[models.Model]) -> None:
    """Make `instance.relation.all()` give these rows with no query, as `prefetch_related` does."""
    related: Any = getattr(instance, relation).all()
    related._result_cache, related._prefetch_done = list(rows), True
    vars(instance).setdefault("_prefetched_objects_cache", {})[relation] = related
