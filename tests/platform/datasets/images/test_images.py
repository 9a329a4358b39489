import io
import re
import tarfile
import zipfile

import pytest

from shroom_platform.datasets.images.archives import Source
from shroom_platform.datasets.images.models import Image
from shroom_platform.datasets.images.store import images_of, plan_images, remove_images, save_images
from shroom_scoring import Refused
from tests.examples import codes, zipped
from tests.pictures import described, picture
from tests.platform.annotation.annotating import ANNOTATE, Organizer, votes
from tests.platform.elements import shown_codes
from tests.platform.helpers import Person, configure, file, load
from tests.platform.web.browsing import visit

PAGES = "/competitions/visions/"
VAL, TEST = "shroom-vision.val.en.labeled.jsonl", "shroom-vision.test.en.labeled.jsonl"
KITE, BARN, HIDDEN = picture(1), picture(2, "JPEG"), picture(3, "WEBP")
ARCHIVE = {"photos/kite.png": KITE, "photos/barn.jpg": BARN, "photos/hidden.webp": HIDDEN}


@pytest.fixture
def visions():
    """A released split whose rows share images, and a split that is still private."""
    val, test = described("kite.png", "barn.jpg", "kite.png"), described("hidden.webp", first_id=9)
    return load({VAL: val, TEST: test}, "visions")


def add(competition, content, name="images.zip", **options):
    plan = plan_images(competition, [Source(name, io.BytesIO(content))], **options)
    save_images(competition, plan, None)
    return plan


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(f"./{name}")
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_image_follows_the_access_rules_of_the_split_that_names_it(visions, pack):
    add(visions, pack(ARCHIVE))
    person, admin = Person("reader"), Person("admin", admin=True)
    shown = person.get(f"{PAGES}data/val/en/2/image")
    assert (shown.content, shown["Content-Type"]) == (BARN, "image/jpeg")
    assert shown["X-Content-Type-Options"] == "nosniff"
    assert f'src="{PAGES}data/val/en/2/image"' in visit(person, f"{PAGES}data/val/en/").html
    assert person.get(f"{PAGES}data/test/en/1/image").status_code == 404
    assert person.get(f"{PAGES}data/val/en/{10**30}/image").status_code == 404
    assert admin.get(f"{PAGES}data/test/en/1/image").content == HIDDEN
    assert Person().get(f"{PAGES}data/val/en/2/image").status_code == 302


def test_a_browser_that_has_the_image_is_not_sent_it_again(visions):
    add(visions, zipped(ARCHIVE))
    person, address = Person("reader"), f"{PAGES}data/val/en/1/image"
    headers = {"If-None-Match": person.get(address)["ETag"]}
    assert person.get(address, headers=headers).status_code == 304


@pytest.mark.parametrize(
    "address", [f"{PAGES}data/val/en/images.zip", f"/api/v1{PAGES}data/val/en/images"]
)
def test_a_download_holds_the_splits_own_images_under_the_names_in_its_rows(visions, address):
    add(visions, zipped(ARCHIVE))
    response = Person("reader").get(address)
    archive = zipfile.ZipFile(io.BytesIO(b"".join(response)))
    assert response.streaming
    assert {name: archive.read(name) for name in archive.namelist()} == {
        "kite.png": KITE,
        "barn.jpg": BARN,
    }


def test_an_image_is_stored_once_and_goes_when_nothing_names_it(visions):
    other = load({VAL: described("copy.png")}, "other")
    add(visions, zipped(ARCHIVE | {"again.png": KITE}))
    add(other, KITE, "copy.png")
    assert Image.objects.count() == 3
    assert not add(visions, zipped(ARCHIVE)).new
    remove_images(visions)
    assert [bytes(image.content) for image in Image.objects.all()] == [KITE]


def test_only_raster_images_are_taken_whatever_their_names_say(visions):
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
    members = {"kite.png": drawing, "barn.jpg": KITE, "notes.txt": b"hello", "__MACOSX/._a": b"x"}
    [warning] = add(visions, zipped(members)).warnings
    assert warning.examples == ("kite.png", "notes.txt")
    person = Person("reader")
    assert person.get(f"{PAGES}data/val/en/1/image").status_code == 404
    assert person.get(f"{PAGES}data/val/en/2/image")["Content-Type"] == "image/png"


def test_a_different_image_under_a_stored_name_needs_replace(visions):
    add(visions, KITE, "kite.png")
    with pytest.raises(Refused, match=r"differ from the stored.*kite\.png.*--replace"):
        add(visions, BARN, "kite.png")
    add(visions, BARN, "kite.png", replace=True)
    assert [bytes(image.content) for image in Image.objects.all()] == [BARN]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (zipped(ARCHIVE)[:-30], "archive"),
        (tarred({"a.png": picture(1, note="1234567" * 9_000)})[:-30], "archive"),
        (b"", "no-images"),
        (zipped({"kite.png": KITE, "large.png": picture(5, note=" " * 2**20)}), "too-large"),
        (zipped({f"{n}.png": picture(n, note=" " * 900_000) for n in range(3)}), "too-large"),
    ],
    ids=["cut zip", "cut tar", "empty", "one too large", "too large together"],
)
def test_a_refused_archive_stores_nothing(visions, settings, content, code):
    settings.IMAGE_MB, settings.IMAGES_MB = 1, 2
    with pytest.raises(Refused) as refused:
        add(visions, content)
    assert codes(refused.value.problems) == [code]
    assert not Image.objects.exists()


def test_a_name_fits_a_path_but_for_leading_folders_and_never_another_folder():
    names = ["../up.png", "val/same.png", "test/only.png", "twice.png"]
    competition = load({VAL: described(*names)}, "visions")
    stored = ["up.png", "all/val/same.png", "val/only.png", "a/twice.png", "b/twice.png"]
    add(competition, zipped({name: picture(shade) for shade, name in enumerate(stored)}))
    found = images_of(competition.tracks.get().splits.get())
    assert list(found.digests) == ["up.png", "val/same.png"]
    assert found.missing == ["test/only.png", "twice.png"]


def test_an_organizer_sees_what_is_missing_and_adds_it(visions):
    admin = Person("admin", admin=True)
    assert "barn.jpg" in visit(admin, f"{PAGES}organize/images/")
    page = visit(admin, f"{PAGES}organize/images/").press(
        "Add the images", file=[file(KITE, "kite.png"), file(zipped({"barn.jpg": BARN}), "a.zip")]
    )
    assert "barn.jpg" not in page
    assert "hidden.webp" in page
    assert shown_codes(page.press("Add the images", file=[file(b"text", "a.txt")])) == {"no-images"}


def test_an_annotator_sees_the_image_and_the_released_splits_keep_it():
    task = {
        "kind": "binary",
        "fields": {"output": "caption", "image": "photo"},
        "criteria": [{"name": "wrong"}],
    }
    competition = configure(title="Captions", task=task).competition
    pool = [{"id": n, "caption": f"Kite number {n}", "photo": f"{n}.png"} for n in range(8)]
    organizer = Organizer({"pool.json": pool}).select()
    add(competition, zipped({f"{n}.png": picture(n) for n in range(8)}))
    [annotator] = organizer.invite("annotator")
    page = visit(annotator, ANNOTATE)
    shown = annotator.get(re.search(r'class="picture" src="(.*?)"', page.html)[1])
    assert shown.content == picture(int(re.search(r"Kite number (\d)", page.text)[1]))

    items = [row["item"] for row in organizer.table("items")]
    organizer.import_votes(votes(dict.fromkeys(items, 5), wrong=1))
    organizer.release()
    released = competition.tracks.get().splits.exclude(slug="pool")
    assert sum(len(images_of(split).digests) for split in released) == 8


def test_a_name_matches_however_its_accents_are_stored_and_links_are_followed():
    names = ["café.png", "cre\u0302pe.png", "hard.png", "soft.png"]
    competition = load({VAL: described(*names)}, "visions")
    # As on macOS, the name is decomposed UTF-8, and no flag says so.
    content = zipped({"cafe__.png": KITE}).replace(b"cafe__", "cafe\u0301".encode())
    add(competition, content)
    buffer = io.BytesIO(tarred({"crêpe.png": BARN}))
    with (
        tarfile.open(fileobj=buffer) as given,
        tarfile.open(fileobj=(linked := io.BytesIO()), mode="w") as archive,
    ):
        archive.addfile(given.next(), io.BytesIO(BARN))
        for name, link, target in (
            ("hard.png", tarfile.LNKTYPE, "./crêpe.png"),
            ("soft.png", tarfile.SYMTYPE, "crêpe.png"),
            ("lost.png", tarfile.SYMTYPE, "elsewhere.png"),
        ):
            info = tarfile.TarInfo(name)
            info.type, info.linkname = link, target
            archive.addfile(info)
    assert codes(add(competition, linked.getvalue()).warnings) == ["broken-link"]
    assert images_of(competition.tracks.get().splits.get()).missing == []
    for number, image in ((1, KITE), (2, BARN)):
        assert Person(f"p{number}").get(f"{PAGES}data/val/en/{number}/image").content == image


@pytest.mark.parametrize("pack", [lambda new: zipped({"mended/kite.png": new}), bytes])
def test_an_image_from_another_folder_or_from_none_replaces_only_when_asked(visions, pack):
    add(visions, zipped(ARCHIVE))
    admin, mended = Person("admin", admin=True), picture(7)
    with pytest.raises(Refused) as refused:
        add(visions, pack(mended), "kite.png")
    assert codes(refused.value.problems) == ["other-image"]
    assert admin.get(f"{PAGES}data/val/en/1/image").content == KITE
    add(visions, pack(mended), "kite.png", replace=True)
    assert admin.get(f"{PAGES}data/val/en/1/image").content == mended


def test_an_image_that_fits_several_stored_ones_replaces_none():
    competition = load({VAL: described("a/1.png", "b/1.png")}, "visions")
    add(competition, zipped({"a/1.png": KITE, "b/1.png": picture(5)}))
    with pytest.raises(Refused) as refused:
        add(competition, picture(7), "1.png", replace=True)
    assert codes(refused.value.problems) == ["ambiguous-name"]


def test_a_single_image_is_deleted_after_a_question(visions):
    add(visions, zipped(ARCHIVE))
    page = visit(Person("admin", admin=True), f"{PAGES}organize/images/")
    asked = page.press("Remove", image="kite.png")
    assert (shown_codes(asked), Image.objects.count()) == ({"deletes"}, 3)
    asked.confirm("Remove")
    assert set(visions.images.values_list("file_name", flat=True)) == {"barn.jpg", "hidden.webp"}
