"""Each descriptor's nearest words, by comparing it with every word.

Since |w − x|² = |w|² − 2 w·x + |x|², the work is one matrix product. Descriptors and words are small
whole numbers, so every dot product is below 2²⁴ and exact in float32, with any BLAS. Of two words that
are equally near, the first wins.
"""

import numpy as np
from numpy import float32, int32

from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled
from fodlib.utils.errors import FodlibError

WORD_BITS = 12
MOST_WORDS = 2**WORD_BITS
LONGEST = 2**17  # a descriptor's square length; so that a distance and a word's number fit in 32 bits
NEAREST = int32(np.iinfo(int32).min)
FARTHEST = int32(np.iinfo(int32).max)
RUN = 384  # descriptors whose products with the words stay in the processor's cache
AT_ONCE = 4  # words that are sorted in together, which spares trips to memory
NOT_SMALL = "Descriptors and words must be rows of uint8, scaled to a length of about 255 or less"


def plain_nearest_words(descriptors: Array, words: Array, count: int) -> tuple[Array, Array]:
    """`nearest_words` in plain NumPy."""
    distances = np.square(words[:, None].astype(int) - descriptors).sum(2)
    nearest = np.argsort(distances, axis=0, kind="stable")[:count]
    return nearest, np.take_along_axis(distances, nearest, axis=0)


def nearest_words(descriptors: Array, words: Array, count: int) -> tuple[Array, Array]:
    """The numbers of the `count` nearest words, nearest first, and their square distances.

    Descriptors and words are rows of uint8; both results are `count` × descriptors. It is fastest
    on descriptors that lie in memory column by column, as the dense descriptors do.
    """
    if descriptors.dtype != np.uint8:
        raise FodlibError(NOT_SMALL)
    if descriptors.shape[1:] != words.shape[1:]:
        raise FodlibError(
            f"Expected descriptors as rows of {words.shape[1]} values like the words, not {descriptors.shape}"
        )
    nearest, distances, longest = _search(
        np.ascontiguousarray(descriptors.T), words.astype(float32, "C"), count
    )
    if longest > LONGEST:
        raise FodlibError(NOT_SMALL)
    return nearest, distances


def checked(rows: Array) -> Array:
    """These descriptors or words, if the arithmetic here is exact for them."""
    rows = np.asarray(rows)
    if rows.dtype != np.uint8 or rows.ndim != 2:
        raise FodlibError(f"{NOT_SMALL}, not {rows.shape} {rows.dtype}")
    if square_lengths(rows.astype(int32)).max(initial=0) > LONGEST:
        raise FodlibError(NOT_SMALL)
    return rows


def square_lengths(rows: Array) -> Array:
    """|row|² for each row."""
    return np.einsum("...i,...i->...", rows, rows)


@compiled
def _search(columns: Array, words: Array, count: int) -> tuple[Array, Array, float]:
    """A run of descriptors at a time. Also gives the greatest square length among them."""
    size, total = columns.shape
    nearest = np.empty((count, total), np.uint32)
    distances = np.empty((count, total), float32)
    word_lengths = np.zeros(len(words), int32)
    for word in range(len(words)):
        for d in range(size):
            word_lengths[word] += int32(words[word, d] * words[word, d])
    longest = 0.0
    for start in range(0, total, RUN):
        lengths = np.zeros(min(RUN, total - start), float32)
        x = np.empty((size, len(lengths)), float32)
        for d in range(size):
            values = columns[d, start:]
            for i in range(len(lengths)):
                x[d, i] = values[i]
                lengths[i] += x[d, i] * x[d, i]
        for length in lengths:
            longest = max(longest, length)
        keys = _least_keys(np.dot(words, x), word_lengths, count)
        for rank in range(count):
            numbers = nearest[rank, start:]
            squares = distances[rank, start:]
            for i in range(len(lengths)):
                numbers[i] = keys[rank, i] & (MOST_WORDS - 1)
                squares[i] = float32(keys[rank, i] >> WORD_BITS) + lengths[i]
    return nearest, distances, longest


@compiled
def _least_keys(products: Array, word_lengths: Array, count: int) -> Array:
    """From words × descriptors dot products, the keys of each descriptor's nearest words.

    A key holds |w|² − 2 w·x above the word's number, so that keys sort by distance and then by number.
    Each pass finds the next three, which is all that the paper needs.
    """
    best = np.full((count + 3, products.shape[1]), FARTHEST, int32)
    best[0] = NEAREST
    for rank in range(0, count, 3):
        _next_three(products, word_lengths, best[rank], best[rank + 1], best[rank + 2], best[rank + 3])
    return best[1:]


@compiled
def _next_three(
    products: Array, word_lengths: Array, above: Array, first: Array, second: Array, third: Array
) -> None:
    """The sort has no branch: each rank keeps the smaller of two keys and hands the larger on."""
    last = len(products) - 1
    for start in range(0, len(products), AT_ONCE):
        for i in range(len(above)):
            a = first[i]
            b = second[i]
            c = third[i]
            for k in range(AT_ONCE):
                word = min(start + k, last)
                key = int32((word_lengths[word] - 2 * int32(products[word, i])) << WORD_BITS | word)
                key = key if (key > above[i]) & (start + k <= last) else FARTHEST
                c = min(c, max(b, key))
                b = min(b, max(a, key))
                a = min(a, key)
            first[i] = a
            second[i] = b
            third[i] = c
