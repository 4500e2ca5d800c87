import numpy as np

import macrogrid as mg


def test_work_on_the_columns_is_shared_among_labels():
    x, calls = np.eye(6), []

    def total(columns):
        calls.append(columns)
        return columns.sum()

    task = mg.Task.of(x, x[:, :2], x[:1])
    assert [task.only([label]).cached(total) for label in (0, 1)] == [6, 6]
    assert len(calls) == 1
