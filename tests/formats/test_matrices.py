import pytest

from hpcsimmap.errors import InputError
from hpcsimmap.formats.matrices import read_matrix

Q = [[-3, 1, 2], [3, -3, 0], [0, 4, -4]]


@pytest.fixture
def read(tmp_path):
    def read(text, states="abc"):
        (tmp_path / "Q.txt").write_text(text)
        return read_matrix(tmp_path / "Q.txt", list(states))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "-3,1,2\n3,-3,0\n0,4,-4\n",
        "# rates\n  -3   1   2 \n   3  -3   0\n   0   4  -4\n",
        "NA 1 2\n3 NA NA\nNA 4 NA\n",
        ",1,2\n3,,\n,4,\n",
        "0;1,0;2\n3;0;0\n0;4;0\n",
        "Fitted rates\n\nfrom/to,{0},{1},{2}\n{0},-,1,2\n{1},3,-,0\n{2},0,4,-\n",
        '"","{2}","{0}","{1}"\n"{1}",0,3,-3\n"{0}",2,-3,1\n"{2}",-4,0,4\n',
        "  {0}  {1} {2}\n{0} -3  1 2\n{1}  3 -3 0\n{2}  0  4 -4\n",
        "{0},{1},{2}\n-3,1,2\n3,-3,0\n0,4,-4\n",
        "{0},-3,1,2\n{1},3,-3,0\n{2},0,4,-4\n",
        ",,{0},{1},{2},\n,{0},0,1,2,\n,{1},3,0,0,\n,{2},0,4,0,\n",
    ],
)
@pytest.mark.parametrize("states", ["abc", "012"])
def test_forms_of_one_matrix(read, text, states):
    matrix = read(text.format(*states), states)
    assert (matrix.states, matrix.Q.tolist()) == (tuple(states), Q)


@pytest.mark.parametrize("blank", ["NA", "", "0"])
def test_symmetric_indices_are_not_taken_for_names(read, blank):
    matrix = read(f"{blank},1,2\n1,{blank},3\n2,3,{blank}\n")
    assert matrix.values.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


def test_two_states_with_a_blank_diagonal(read):
    assert read(",0.5\n2,\n", "ab").Q.tolist() == [[-0.5, 0.5], [2, -2]]


def test_states_that_no_tip_has_come_last(read):
    matrix = read(",a,b,c\na,-3,1,2\nb,3,-3,0\nc,0,4,-4\n", "bc")
    assert (matrix.states, matrix.Q[0].tolist()) == (("b", "c", "a"), [-3, 0, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no matrix"),
        ("0,1\n1,0\n", "2 rows but the trait has the states a, b, c"),
        (",x,y\nx,0,1\ny,1,0\n", "for the states x, y, but the trait has a, b, c"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nd,1,1,0\n", "name them alike"),
        ("0,1,1\n1,0\n1,1,0\n", "row 2: 2 values"),
        ("0,1,1\n1,0,fast\n1,1,0\n", "row 2: 'fast' is not a number"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
