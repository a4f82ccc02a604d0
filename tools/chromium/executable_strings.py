"""Extracts candidate names from the string constants of Chromium's executable."""

import mmap
import re
import struct
from pathlib import Path

from browser import Browser

# A keyword in Blink's table of CSS value names, which is one run of NUL-terminated strings.
KEYWORD_TABLE_ANCHOR = b"\0preserve-3d\0"
IDENTIFIER_BYTES = b"-abcdefghijklmnopqrstuvwxyz0123456789"
MAX_IDENTIFIER_LENGTH = 48
# Every suffix of a string up to this length is a candidate. Longer strings are split only at hyphens, to save time.
MAX_SHORT_STRING_LENGTH = 12
ELF_SECTION_HEADER = struct.Struct("<I20xQQ")


def find_executable(browser: Browser) -> Path:
    """Returns the executable of `browser`. The `chromium` on PATH is usually a shell script."""
    instance = browser.page.context.browser
    assert instance is not None
    processes = instance.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    process_id = next(process["id"] for process in processes if process["type"] == "browser")
    return Path(f"/proc/{process_id}/exe").resolve()


def read_constant_data(executable: Path) -> bytes:
    """Returns the `.rodata` section of a little-endian ELF64 `executable`."""
    with executable.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        table_offset, entry_byte_count, entry_count, names_index = struct.unpack_from("<Q10xHHH", image, 0x28)
        headers = [
            ELF_SECTION_HEADER.unpack_from(image, table_offset + index * entry_byte_count)
            for index in range(entry_count)
        ]
        names_offset = headers[names_index][1]
        for name_offset, offset, byte_count in headers:
            if image[names_offset + name_offset : names_offset + name_offset + 8] == b".rodata\0":
                return image[offset : offset + byte_count]
    raise RuntimeError(f"{executable} has no .rodata section")


def extract_keywords(data: bytes) -> list[str]:
    anchor_offset = data.index(KEYWORD_TABLE_ANCHOR)
    run_pattern = re.compile(rb"(?:\0[-\w]+)*")
    preceding_match, following_match = (
        run_pattern.match(data[anchor_offset::-1]),
        run_pattern.match(data, anchor_offset),
    )
    assert preceding_match is not None and following_match is not None
    return sorted(set(re.findall(r"-?[a-z][-\w]*", (preceding_match[0][::-1] + following_match[0]).decode())))


def extract_identifiers(data: bytes) -> list[str]:
    """Returns the lowercase names, and their suffixes: the linker stores `hover` as the end of `any-hover`."""
    identifiers = set()
    for string in set(data.split(b"\0")):
        name = string[len(string.rstrip(IDENTIFIER_BYTES)) :].decode()
        if 0 < len(name) <= MAX_IDENTIFIER_LENGTH:
            identifiers.update([name, *(name[match.end() :] for match in re.finditer("-", name))])
            if len(string) <= MAX_SHORT_STRING_LENGTH:
                identifiers.update(name[index:] for index in range(len(name)))
    return sorted(name for name in identifiers if re.match("-?[a-z]", name))
