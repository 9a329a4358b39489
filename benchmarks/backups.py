"""The peak memory of `shroom backup` and `shroom restore`, with many of the largest uploads."""

from benchmarks.releases import in_shell, new_site, options
from benchmarks.report import Report, measured
from benchmarks.synthetic import write_split

UPLOAD_MB = 50
_ADD_UPLOADS = """
import os
from django.utils import timezone
fields = dict(competition=Competition.objects.get(), choices=dict(), file_warnings=[])
for _ in range({uploads}):
    submission = Submission.objects.create(received_at=timezone.now(), **fields)
    Upload.objects.create(submission=submission, packed=os.urandom({size}))
"""
_PRINT_CHECKSUMS = """
import zlib
for pk in Upload.objects.order_by("pk").values_list("pk", flat=True):
    print(zlib.crc32(Upload.objects.get(pk=pk).packed))
"""


def measure(stack: str, uploads: int, report: Report) -> None:
    with new_site(stack) as source, new_site(stack) as target:
        gold = write_split(source.folder / "test.model-aware.json", 10)
        source.json("import", gold, "--competition", "bench")
        in_shell(source, _ADD_UPLOADS.format(uploads=uploads, size=UPLOAD_MB * 2**20))
        archive = str(source.folder / "site.zip")
        for site, command in ((source, "backup"), (target, "restore")):
            seconds, gigabytes = measured([site.command, command, archive], site.env)
            report.figure(f"{stack}: {command}", seconds, "s")
            report.at_most(f"{stack}: its peak memory", 1000 * gigabytes, 300, "MB")
        assert in_shell(target, _PRINT_CHECKSUMS) == in_shell(source, _PRINT_CHECKSUMS)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--uploads", type=int, default=40)
    chosen = parser.parse_args()
    report = Report(f"Backing up {chosen.uploads} uploads of {UPLOAD_MB} MB that don't compress")
    for stack in chosen.stacks:
        measure(stack, chosen.uploads, report)
    report.end()


if __name__ == "__main__":
    main()
