"""The reference's generated parts say what the code does."""

from docs.reference.generate import PAGES, current_text


def test_the_generated_pages_are_current():
    generated = [page for page in PAGES if "<!-- generated: " in page.read_text()]
    stale = [page.name for page in generated if current_text(page) != page.read_text()]
    assert len(generated) == 4
    assert not stale, "Run: python -m docs.reference.generate"
