"""What the kernel says of a process and its children."""

from contextlib import suppress
from pathlib import Path


def family(pid):
    children = []
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, task.read_text().split())
    return [pid, *(member for child in children for member in family(child))]


def figure(pid, name, file="status"):
    """Such as VmRSS in kB, or Threads; 0 for a process that has ended."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/{file}").read_text().splitlines():
            if line.startswith(f"{name}:"):
                return int(line.split()[1])
    return 0


def megabytes(pid):
    """Resident, with shared libraries counted in full for each process."""
    return sum(figure(member, "VmRSS") for member in family(pid)) * 1024 / 1e6


def open_files(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def cpu_seconds(pid):
    return (
        sum(
            int(task.read_text().split()[0])
            for task in Path(f"/proc/{pid}/task").glob("*/schedstat")
        )
        / 1e9
    )
