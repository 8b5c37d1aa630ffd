"""Damaged files end in a table or a message, in a process whose memory is capped."""

import gzip
import io
import random
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from weakcore.errors import InputError
from weakcore.features.encoding import Features
from weakcore.tables.export import export_csv
from weakcore.tables.reading import read_table

SCRAPS = [b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"\xff", b" ", b"-", b"9" * 30, b"e999", b"Total", b",,,\n"]


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at = rng.randrange(len(data) + 1)
        scrap = rng.choice([b"", rng.randbytes(1), rng.choice(SCRAPS), data[rng.randrange(at + 1) : at][:50]])
        data[at : at + rng.choice([0, 1, len(scrap), 8, 100])] = scrap
    return bytes(data)


def damage_sheet(workbook, rng):
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, damage(old.read(name), rng) if "sheet1" in name else old.read(name))
    return file.getvalue()


def fuzz(rounds, seed):
    frame = pd.DataFrame(
        {
            "id": [f"{i:03d}" for i in range(14)],
            "amount": [i * 310.25 for i in range(14)],
            "day": pd.date_range("2024-01-10", periods=14),
            "note": ["é, b", 'say "hi"\nthere', *(f"word {letter} more" for letter in "abcdefghijkl")],
        }
    )
    frame.to_excel(workbook := io.BytesIO(), index=False)
    plain = frame.to_csv(index=False).encode()
    local = "Title\n\n" + frame.to_csv(sep=";", decimal=",", date_format="%d/%m/%Y")
    files = [plain, plain[:60], local.encode("cp1252"), local.encode("utf-16"), gzip.compress(plain, mtime=0)]
    files += [frame.to_parquet(), workbook.getvalue()]
    rng, read = random.Random(seed), 0
    for turn in range(rounds):
        data = damage(rng.choice(files), rng) if turn % 8 else damage_sheet(workbook.getvalue(), rng)
        try:
            table = read_table(data)
        except InputError:
            continue
        assert len(Features.fit(table.frame).transform(table.frame)) == len(table.frame)
        assert export_csv(table, pd.DataFrame({"p": [0.5] * len(table.frame)}))
        read += 1
    return read


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_damaged_files():
    done = subprocess.run([sys.executable, __file__, "600", "0"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert 50 < int(done.stdout) < 550


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
    print(fuzz(int(sys.argv[1]), int(sys.argv[2])))
