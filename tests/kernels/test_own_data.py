"""A user's own data is tuned on as it is, or refused with the reason."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def ints(*values):
    return np.array(values, "i4")


def assert_all_passed(result):
    assert result["checked_against"] == "reference"
    assert {status for status, count in result["counts"].items() if count} == {"ok"}


def test_a_matrix_of_huge_values_whose_rows_cancel_is_tuned(ktune_json, floats):
    values = 1e9 * floats(2000, 30)
    values[:, 0] = -values[:, 1:].sum(axis=1)
    matrix = {
        "row_offsets": 30 * np.arange(2001, dtype="i4"),
        "columns": np.arange(values.size, dtype="i4") % 2000,
        "values": values,
        "x": np.ones(2000, "f4"),
    }
    assert_all_passed(ktune_json("tune", "spmv_csr", "data=stiff", "--budget", "1", **matrix))


def test_huge_values_whose_prefix_sums_cross_zero_are_tuned(ktune_json, floats):
    x = 1e9 * floats(100003)
    assert_all_passed(ktune_json("tune", "scan", "data=huge", "--budget", "1", x=x))


@pytest.mark.parametrize(
    ("offsets", "columns", "reason"),
    [
        ((1, 2, 3), (0, 1, 1), "row_offsets[0] is 1, but offsets start at 0"),
        ((0, 3, 2), (0, 1, 1), "row_offsets[2] is 2, which is less than the 3 before it"),
        ((0, 1, 2**31 - 1), (0, 1, 1), "row_offsets ends at 2147483647, but there are 3 entries"),
        ((0, 1, 3), (0, 1, 2), "columns[2] is 2, but there are 2 values in x"),
        ((0, 1, 3), (0, -1, 1), "columns[1] is -1"),
    ],
)
@pytest.mark.parametrize("command", [("run",), ("tune", "data=bad")])
def test_a_matrix_whose_indices_lead_outside_is_refused(ktune, command, offsets, columns, reason):
    done = ktune(
        command[0], "spmv_csr", *command[1:], row_offsets=ints(*offsets), columns=ints(*columns)
    )
    assert done.returncode == 2
    assert reason in done.stderr


def test_spmv_ccsr_takes_any_patterns_that_stay_inside(ktune, run):
    # Rows take turns to be empty and to subtract the left neighbour from twice the right one.
    matrix = {
        "row_patterns": ints(0, 1, 0, 1, 0),
        "pattern_offsets": ints(0, 0, 2),
        "distances": ints(1, -1),
        "values": np.array([2, -1], "f4"),
        "x": np.array([1, 2, 4, 8, 16], "f4"),
        "y": np.ones(5, "f4"),
    }
    assert_array_equal(run("spmv_ccsr", **matrix)["y"], [1, 8, 1, 29, 1])
    done = ktune("run", "spmv_ccsr", **{**matrix, "row_patterns": ints(0, 1, 0, 1, 1)})
    assert done.returncode == 2
    assert "distances[0] takes row 4 to column 5, but there are 5 columns" in done.stderr
