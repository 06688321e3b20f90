import numpy as np
import pytest

from visavox.voice.packing import ByteMatrix, in_bytes, pack, packed_cosines, packed_length, unpack


@pytest.mark.parametrize("length", [60, 1000, 4865])
def test_packing_keeps_the_direction(length):
    vector = 37 * np.random.default_rng(length).normal(size=length)
    packed = pack(vector)
    assert packed.shape == (packed_length(length),)
    assert unpack(packed)[:length] @ vector / np.linalg.norm(vector) > 0.985


def test_the_kernel_agrees_with_unpacking():
    packed = np.stack([pack(vector) for vector in np.random.default_rng(0).normal(size=(9, 700))])
    units = np.stack([unpack(row) for row in packed])
    vectors = np.pad(packed, [(0, 0), (3, 2)], constant_values=np.nan)
    np.testing.assert_allclose(packed_cosines(units[0], vectors, 3), units @ units[0], atol=1e-5)


def test_nothing_packs_to_finite_numbers():
    assert np.isfinite(unpack(pack(np.zeros(12, np.float32)))).all()


def test_a_shrunk_matrix_multiplies_as_the_matrix_does():
    random, sizes = np.random.default_rng(0), np.array([1e-3, 1, 0])
    matrix, vector, weights = (
        random.normal(size=(3, 50)) * sizes[:, None],
        random.normal(size=50),
        np.array([900, 1, 5]),
    )
    kept = ByteMatrix(in_bytes("matrix", matrix), "matrix")
    assert (np.abs(kept.times(vector) - matrix @ vector) <= 0.15 * sizes).all()
    np.testing.assert_allclose(kept.mixed(weights), weights @ matrix, atol=0.03)
