"""The arrays in .npy, .npz and HDF5 files: their shapes first, their contents on request."""

import io
import math
from collections.abc import Callable
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np

from explorer.coding.options import listed
from explorer.errors import InputError
from explorer.files.limits import Limits

NPY, MATLAB, HDF5 = b"\x93NUMPY", b"MATLAB", b"\x89HDF\r\n\x1a\n"


class Stored(NamedTuple):
    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]


def as_names(array: Any) -> list[str]:
    texts = (n.decode(errors="replace") if isinstance(n, bytes) else str(n) for n in listed(array))
    return [text.strip() for text in texts]


def npy_array(opener: Callable[[], IO[bytes]], limits: Limits) -> Stored:
    with opener() as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = header(file)

    def load() -> np.ndarray:
        if dtype.hasobject:
            raise InputError("this array is pickled, and pickles are never opened: save numbers")
        limits.check_size(math.prod(shape) * dtype.itemsize, "the array")
        with opener() as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    return Stored(shape, load)


def npz_arrays(packed: Any, limits: Limits) -> dict[str, Stored]:
    return {
        member.removesuffix(".npy"): npy_array(partial(packed.open, member), limits)
        for member in packed.namelist()
        if member.endswith(".npy") and not member.startswith("__MACOSX/")
    }


def dense(matrix: Any, limits: Limits) -> np.ndarray:
    matrix.check_format()  # SciPy writes wherever a damaged index points
    if np.isin(matrix.data, (-1, 0, 1)).all():
        matrix = matrix.astype(np.int8)
    limits.check_size(math.prod(matrix.shape) * matrix.dtype.itemsize, "the unpacked array")
    return matrix.toarray()


def hdf5_arrays(content: bytes, limits: Limits) -> dict[str, Stored]:
    """The numbers and names in a MATLAB 7.3 or HDF5 file. Links to other files are not followed."""
    import h5py

    matlab = content.startswith(MATLAB)  # which stores its axes in reverse
    found = {}

    def fetch(dataset: Any) -> np.ndarray:
        if dataset.external or dataset.is_virtual:
            raise InputError("this array's values are kept in another file")
        cells = max(dataset.size, math.prod(dataset.chunks or ()))
        limits.check_size(cells * dataset.dtype.itemsize, "the unpacked array")
        return np.asarray(dataset[()]).T if matlab else np.asarray(dataset[()])

    def sparse(name: str, shape: tuple[int, int]) -> np.ndarray:
        from scipy.sparse import csc_array

        parts = tuple(fetch(datasets[f"{name}/{part}"]) for part in ("data", "ir", "jc"))
        return dense(csc_array(parts, shape), limits)

    datasets: dict[str, Any] = {}
    file = h5py.File(io.BytesIO(content), "r")
    file.visititems(datasets.__setitem__)
    for name, item in datasets.items():
        if name.startswith("#") or not isinstance(item, h5py.Dataset):
            continue
        if "MATLAB_sparse" in item.parent.attrs:
            if name.endswith("/jc"):
                shape = int(item.parent.attrs["MATLAB_sparse"]), item.size - 1
                found[name[:-3]] = Stored(shape, partial(sparse, name[:-3], shape))
        elif item.dtype.kind in "biuf" and item.attrs.get("MATLAB_class") != b"char":
            found[name] = Stored(item.shape[:: -1 if matlab else 1], partial(fetch, item))
        elif name.rpartition("/")[2] == "names" and h5py.check_string_dtype(item.dtype):
            found[name] = Stored(item.shape, partial(fetch, item))
    return found
