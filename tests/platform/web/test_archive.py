"""The static archive."""

import io
import zipfile
from urllib.parse import urlsplit

import pytest
from django.utils import timezone
from lxml import html

from shroom_platform.baselines.results import upload_baseline
from shroom_platform.common.compression import NamedFile
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_platform.web.archive import write_archive
from shroom_scoring import Refused
from tests.examples import encoded, variant
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import PAGES, configure, run_jobs

FAQ = """[Up](../../#content), [in](/accounts/login/), [out](https://example.org/a), \
[mine](/competitions/task/organize/), [gone](/competitions/task/pages/none/), \
[home](https://site.example/competitions/task/terms/), [odd](/static/../../settings.py), \
[query](/competitions/task/?metric=../../x), ![picture](/static/none.png)"""


def links_of(folder):
    """Yield each page with each of its links that doesn't lead to another site."""
    for page in folder.rglob("*.html"):
        for _, _, link, _ in html.parse(str(page)).getroot().iterlinks():
            if not urlsplit(link).scheme and not link.startswith("#"):
                yield page, link


def broken_links(folder):
    return [
        (page, link)
        for page, link in links_of(folder)
        if link.startswith("/") or not (page.parent / urlsplit(link).path).is_file()
    ]


def test_the_archive_has_the_public_pages_with_relative_links_that_all_work(
    competition, cast, tmp_path, settings
):
    settings.SITE_URL = "https://site.example"
    configure(pages=[{"slug": "faq", "title": "FAQ", "text": FAQ}], terms="Be fair.")
    cast.owner.scored(variant(1))
    count = write_archive(competition, tmp_path)
    files = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert len(files) == count
    assert files >= {
        *(".nojekyll", "index.html", "terms/index.html", "teams/index.html", "data/index.html"),
        *("leaderboards/test/index.html", "leaderboards/test.csv", "static/site/site.css"),
        "leaderboards/test/model-aware/index.metric-spearman.html",
        "leaderboards/test/model-aware.metric-spearman.tex",
    }
    assert broken_links(tmp_path) == []
    faq = html.parse(str(tmp_path / "pages/faq/index.html")).getroot().find_class("prose")[0]
    assert {link.text: link.get("href") for link in faq.iter("a")} == {
        "Up": "../../index.html#content",
        "out": "https://example.org/a",
        "home": "../../terms/index.html",
    }
    assert "in, out, mine, gone" in faq.text_content()
    for page in tmp_path.rglob("*.html"):
        content = page.read_text(encoding="utf-8")
        assert not any(each in content for each in ("<form", "<script", "Sign in", "Sign up"))

    download = b"".join(cast.admin.get(f"{PAGES}organize/archive.zip"))
    assert set(zipfile.ZipFile(io.BytesIO(download)).namelist()) == files


def test_an_archive_is_not_written_over_other_files_nor_of_a_private_competition(
    competition, cast, tmp_path
):
    (tmp_path / ".git").mkdir()
    (tmp_path / "CNAME").write_text("task.example")
    write_archive(competition, tmp_path)
    with pytest.raises(Refused, match="isn't empty"):
        write_archive(competition, tmp_path)
    with pytest.raises(Refused, match="Can't write"):
        write_archive(competition, tmp_path / "CNAME")
    competition = configure(launched=False).competition
    with pytest.raises(Refused, match="isn't launched"):
        write_archive(competition, tmp_path / "new")
    page = cast.admin.get(f"{PAGES}organize/archive.zip", follow=True)
    assert shown_codes(page.content) == {"not-launched"}


def test_the_archive_keeps_no_prompt_that_leads_nowhere(competition, cast, tmp_path):
    competition.attachments.create(name="kit.zip", packed=b"")
    run = NamedFile("run.json", encoded(variant(1)))
    incoming = IncomingUpload(run, timezone.now(), system="Ours")
    baseline = upload_baseline(competition, cast.admin.user, incoming).get_absolute_url()
    run_jobs()
    write_archive(competition, tmp_path)
    for address, prompts in ((PAGES, "#kit, #files"), (baseline, "p.links")):
        archived = tmp_path / address.removeprefix(PAGES).lstrip("/") / "index.html"
        assert texts(cast.anonymous.get(address), prompts)
        assert not texts(archived.read_bytes(), prompts)
