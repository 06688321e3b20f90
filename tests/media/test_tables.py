import numpy as np
import pytest

from visavox.core import InputError
from visavox.media.tables import read_table


@pytest.fixture
def table(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "table.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y\nzoë,1.5,-2\nb,3,4\n",
        "\ufeffNAME;X;Y\r\nzoë;1,5;-2\r\nb;3;4",
        "name\tx\ty\rzoe\u0308\t1.5\t\u22122\rb\t3\t4\r",
        "sep=,\nMy export,,\nMade in,2024,\n,,\nname,x,y\nzoë,1.5,-2\n,,\n\nb,3,4\n",
        "# a comment\nname   x \t y\nzoë 1,5 -2\n# b 9 9\nb 3 4 \t\n",
        ' Name , X , Y ,\n"zoë", "1,5", -2,\nb ,3,4e0,\n',
        "name|x|y\nzoë|\uff11.5|-2\nb|3|4\n",
    ],
)
def test_forms_of_one_table(table, text):
    read = table(text, headed_by=["name"])
    _, numbers, (names,) = read.columns([read.find("x"), read.find("y")], [read.find("name")])
    assert numbers.tolist() == [[1.5, -2], [3, 4]]
    assert [names.names[code] for code in names.codes] == ["zoë", "b"]


def test_a_header_is_found_above_numbers(table):
    assert table("A title\nx,y,z\n1,2,3\n4,5,6\n").header.cells == ["x", "y", "z"]
    assert table("A title\n1,2,3\n4,5,6\n").header is None
    assert table("a b\na 1 2\nb 3 4\n").header.cells == ["", "a", "b"]


def test_missing_numbers_are_nan(table):
    assert np.isnan(table("1,2\n3,\n4,NA\n5,nan\n6,7\n8,9\n").numbers()[:, 1]).tolist() == [0, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n\n1,2\n3,oops\n5,6\n7,8\n", "line 4: 'oops' is not a number"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3: 3 columns, where the table has 2"),
        ("x,y\n1,2\n3\n6,7\n8,9\n", "line 3: 1 columns, where the table has 2"),
        ("x\ty\n1\t1,234\n2\t5\n", "line 2: '1,234' is ambiguous"),
        ("x;y\n0,5;1.234\n2;5\n", "line 2: '1.234' is ambiguous"),
        ("x,y\né,2\n".encode("cp1252"), "not UTF-8"),
        ("\n ,\n", "no rows"),
    ],
)
def test_faults_name_the_line_and_the_cause(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text).numbers()


def test_line_numbers_hold_across_blocks(table):
    rows = [f"a-rather-long-name-{row % 7},{row}" for row in range(100_000)]
    lines, numbers, (names,) = table("\n".join(["n,x", *rows[:9], "", *rows[9:]])).columns([1], [0])
    assert (lines[9:] == numbers[9:, 0] + 3).all()
    assert (names.codes == numbers[:, 0] % 7).all()
