from numba.core import caching

from macrogrid_plugins.numerics.compiling import compiled


def doubled(number):
    return 2 * number


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def read_only(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)
    assert compiled()(doubled)(4) == 8
