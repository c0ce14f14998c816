"""The `deep` method: frozen vision transformers describe the object, and our ELM does the learning.

A transformer gives one token t_p for each square p of its picture. We average them under the mask,

    f = Σ_p m_p t_p        m_p: how much of square p the object covers

so that the ground, which gives the clip away, has little say. The default networks learnt in different
ways: SigLIP (Zhai et al., 2023) from captions, DINOv2 (Oquab et al., 2023) from pictures alone.
"""

import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from fodlib.features.robust import BLOCKS, RobustFeatures, check_objects
from fodlib.features.stateless import StatelessFeatures
from fodlib.imaging.objects import Object, resize
from fodlib.learn.multi_kernel import Block, MultiKernelELM
from fodlib.utils.arrays import Array
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import batches, parallel_rows


class Network(TypedDict):
    """A vision transformer on Hugging Face, and how it is shown an object."""

    name: str
    revision: str  # a commit hash: a branch could move under a saved model
    width: int  # of a token
    layers: int  # only the first so many are run
    side: int  # of the picture, in pixels
    turns: list[int]  # the views to average, in quarter turns
    stretch: float  # the most that the box's shorter side is stretched, toward a square


SIGLIP = Network(
    name="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    width=768,
    layers=9,
    side=128,
    turns=[0, 1],
    stretch=1,
)
DINOV2 = Network(
    name="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    width=384,
    layers=12,
    side=168,
    turns=[0],
    stretch=16 / 9,
)
NETWORKS = (SIGLIP, DINOV2)
FILES = ("config.json", "preprocessor_config.json", "model.safetensors")  # no pickle and no code
MISSING = 'The deep method needs torch and transformers. In the fodlib folder: pip install ".[deep]"'
BATCH = 16
_loading = threading.Lock()  # transformers changes global settings while it loads


class PretrainedFeatures(StatelessFeatures):
    """From objects to one unit-length block of float32 values for each network.

    Parameters
    ----------
    networks : the `Network`s. Each is downloaded on first use, into Hugging Face's cache (HF_HOME).
    robust : append the columns of `RobustFeatures`, which know the object's true size.
    robust_settings : the parameters of those `RobustFeatures`, where they are not the defaults.
    quantised : multiply in 8-bit integers on an x86 processor that lacks bfloat16, rather than in float32.

    Examples
    --------
    >>> step = PretrainedFeatures([DINOV2])  # nothing is downloaded until `transform`
    >>> step.networks[0]["width"]
    384
    """

    too_large_to_copy = True  # into other processes: each would load the networks

    def __init__(
        self,
        networks: Sequence[Network] = NETWORKS,
        robust: bool = False,
        robust_settings: dict[str, Any] | None = None,
        quantised: bool = True,
    ) -> None:
        self.networks = networks
        self.robust = robust
        self.robust_settings = robust_settings
        self.quantised = quantised

    def transform(self, X: Any) -> Array:
        """A float32 row for each of the objects `X`."""
        check_objects(X, self)
        if not self.networks or any(set(network) != Network.__required_keys__ for network in self.networks):
            raise FodlibError(f"networks must be a list of dicts of {', '.join(Network.__annotations__)}")
        if not all(re.fullmatch("[0-9a-f]{40}", network["revision"]) for network in self.networks):
            raise FodlibError("A network's revision must be a full commit hash, not a branch or a tag")
        # One job, since torch spreads each batch over the cores itself.
        return parallel_rows(self._rows, X, BATCH, 1, "Running the networks")

    def _rows(self, objects: Array) -> Array:
        blocks = [_describe(objects, network, self.quantised) for network in self.networks]
        if self.robust:
            blocks.append(RobustFeatures(**self.robust_settings or {}).transform(objects))
        return np.hstack(blocks)


def deep_steps(
    random_state: int | None = None, networks: Sequence[Network] = NETWORKS
) -> list[tuple[str, BaseEstimator]]:
    """The method's steps. Each network starts with as much say as all of `robust`.

    Parameters
    ----------
    random_state : unused, since nothing here is random.
    networks : the `Network`s to use.

    Returns
    -------
    The features and the classifier, as (name, step) pairs.

    Examples
    --------
    >>> dict(deep_steps(networks=[DINOV2]))["classifier"].blocks[0]["name"]
    'facebook/dinov2-small'
    """
    weight = sum(block["weight"] for block in BLOCKS)
    blocks = [Block(name=net["name"], width=net["width"], weight=weight, mirrored=False) for net in networks]
    return [
        (
            "features",
            PretrainedFeatures(networks, robust=True, robust_settings=RobustFeatures().get_params()),
        ),
        ("classifier", MultiKernelELM([*blocks, *BLOCKS])),
    ]


def stretched(item: Object, side: int, limit: float) -> Array:
    """The patch with its mask as a fourth channel, zoomed by up to `limit` across the box's shorter side."""
    x0, y0, x1, y1 = item.box
    longer = max(x1 - x0, y1 - y0)
    width, height = (round(side * min(longer / size, limit)) for size in (x1 - x0, y1 - y0))
    planes = np.dstack([resize(plane, width, height) for plane in (item.patch, item.mask * np.uint8(255))])
    top = (height - side) // 2
    left = (width - side) // 2
    return planes[top : top + side, left : left + side]


def pool(tokens: Array, masks: Array, square: int) -> Array:
    """f at unit length, for each picture. Class and register tokens, which come first, are left out."""
    count = masks.shape[1] // square
    cover = masks[:, : count * square, : count * square].reshape(-1, count, square, count, square)
    weights = cover.sum((2, 4), dtype=np.float32).reshape(len(masks), -1)
    return normalize(np.einsum("np,npd->nd", weights, tokens[:, -(count**2) :]))


def _describe(objects: Array, network: Network, quantised: bool) -> Array:
    with _loading:
        model, batch, mean, spread = _load(network["name"], network["revision"], network["layers"], quantised)
    upright = np.stack([stretched(item, network["side"], network["stretch"]) for item in objects])
    pooled = []
    for turn in network["turns"]:
        views = np.rot90(upright, turn, axes=(1, 2))
        pictures = (views[..., :3] / np.float32(255) - mean) / spread
        tokens = np.concatenate([_tokens(model, pictures[part]) for part in batches(len(pictures), batch)])
        pooled.append(pool(tokens, views[..., 3], model.config.patch_size))
    return normalize(np.sum(pooled, axis=0))


def _tokens(model: Any, pictures: Array) -> Array:
    import torch

    pixels = torch.from_numpy(pictures).permute(0, 3, 1, 2).to(model.device, model.dtype)
    with torch.inference_mode():
        return model(pixels, interpolate_pos_encoding=True).last_hidden_state.float().cpu().numpy()


@lru_cache(maxsize=4)
def _load(name: str, revision: str, layers: int, quantised: bool) -> tuple[Any, int, Array, Array]:
    """A network's first layers, its batch size, and the mean and spread of the pixels that it learnt from."""
    try:
        import torch  # noqa: F401  (transformers imports without it)
        from transformers import AutoConfig, AutoModel, ImageProcessingMixin
    except ImportError:
        raise FodlibError(MISSING) from None
    with _quiet(), _fetched(name, revision) as folder:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        config = getattr(config, "vision_config", config)  # SigLIP also has a text half
        config.num_hidden_layers = layers
        model, report = AutoModel.from_pretrained(
            folder, config=config, dtype="float32", use_safetensors=True, output_loading_info=True
        )
        pixels, _ = ImageProcessingMixin.get_image_processor_dict(folder)
    if report["missing_keys"] or not hasattr(config, "patch_size"):  # missing weights would be random
        raise FodlibError(f"{name} is not a vision transformer with at least {layers} layers")
    mean, spread = np.array([pixels["image_mean"], pixels["image_std"]], np.float32)
    return *_placed(model, quantised), mean, spread


def _placed(model: Any, quantised: bool) -> tuple[Any, int]:
    """The network in its fastest form on this computer, and how many pictures it may see at once."""
    import torch

    if gpu := torch.accelerator.current_accelerator(check_available=True):
        return model.to(gpu), BATCH
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        return model.bfloat16(), BATCH
    if quantised and torch.backends.quantized.engine == "x86":
        return _in_8_bits(model), 1  # a batch shares one scale, so a row would depend on its neighbours
    return model, BATCH


def _in_8_bits(model: Any) -> Any:
    """Each linear layer rounds its weights to 8 bits now, and its inputs as they come."""
    import torch
    from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

    with warnings.catch_warnings(action="ignore"):  # torch means to move this to another package
        return quantize_dynamic(model, {torch.nn.Linear: per_channel_dynamic_qconfig}, inplace=True)


@contextmanager
def _fetched(name: str, revision: str) -> Iterator[Path]:
    """The folder with a network's files. Whatever goes wrong in getting or reading them becomes one line."""
    from huggingface_hub import hf_hub_download

    fault = f"Could not fetch {name} at {revision[:7]} from Hugging Face: its first use needs a connection"
    try:
        (folder,) = {Path(hf_hub_download(name, file, revision=revision)).parent for file in FILES}
        fault = f"Could not read {name}: delete {folder.parents[1]} to fetch it again"
        yield folder
    except Exception as error:  # the hub, its HTTP client and safetensors share no other base
        raise FodlibError(f"{fault} ({type(error).__name__})") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the reports of layers left unused. A download still shows its progress on a terminal."""
    from huggingface_hub import logging as hub_log
    from transformers import logging as log

    with ExitStack() as restore:
        for module in (hub_log, log):
            restore.callback(module.set_verbosity, module.get_verbosity())
            module.set_verbosity_error()
        restore.callback(log.set_tqdm_hook, log.set_tqdm_hook(lambda _, args, kwargs: log.EmptyTqdm(*args)))
        yield
