"""Print each result that should be the same on every machine, or its hash. The data is small, for QEMU."""

import hashlib
import json

import nbformat
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import fodlib
from fodlib.compendium.notebooks import Notebook
from fodlib.detection import verifier
from fodlib.detection.framing import Framing
from fodlib.detection.teaching import syllabus_of
from fodlib.methods import METHODS

NOTEBOOKS = ("lessons/04_gradients_and_hog", "lessons/08_rough_sets")
MICRO_PARTS = ["moments-svm", "moments-rough-svm", "attributes-svm", "rough-svm"]
DEBRIS = [name for name in METHODS if name not in ("deep", "llc", "robust", *MICRO_PARTS)]


def show(name, values):
    content = values.encode() if isinstance(values, str) else np.ascontiguousarray(values).tobytes()
    print(json.dumps([name, hashlib.sha256(content).hexdigest()]), flush=True)


def text_outputs(notebook):
    shell = InteractiveShell.instance()
    with capture_output() as captured:
        for cell in nbformat.read(notebook.path, as_version=4).cells:
            if cell.cell_type == "code" and "nbval-ignore-output" not in cell.metadata.get("tags", []):
                shell.run_cell(cell.source).raise_error()
    return captured.stdout + "".join(output.data.get("text/plain", "") for output in captured.outputs)


clips = fodlib.load_dataset("rendered-clips").subset(slice(None, None, 5))
parts = fodlib.load_dataset("rendered-parts").subset(slice(None, None, 7))
objects = clips.objects()
show("Located boxes", [item.box for item in objects])
show("Crops", [item.crop for item in objects])
show("Masks", [item.mask for item in objects])
for name, count in {"ivf-elm": 60, "llc": 3, "gabor-nn": 60, "rough-svm": 60, "robust": 60}.items():
    features = fodlib.make_method(name)["features"]
    features.set_params(**{"vocabulary_sample": 5000} if name == "llc" else {})
    show(f"Features of `{name}`", np.asarray(features.fit_transform(objects[:count])))
lessons = syllabus_of(clips.subset([0]), Framing(longest=384), seed=0).lessons[0]
show("The verifier's proposals, in a frame and six made-up scenes", lessons.rows)
random = np.random.default_rng(0)
layers = verifier.untrained(random)
verifier.teach(layers, verifier.Lessons(*(part[::4] for part in lessons)), steps=16, rng=random)
show("… its weights after 16 steps", np.concatenate(layers, axis=None))
for title, methods, data, split in [
    ("the debris paper's 16 methods", DEBRIS, clips, "paper"),
    ("the micro-parts paper's 4 methods", MICRO_PARTS, parts, "paper"),
    ("`robust`", ["robust"], clips, "groups"),
]:
    runs = fodlib.evaluate(methods, data, split, repeats=1)
    show(f"Labels from {title}", runs.drop(columns="score").to_csv())
    for by_svm, rows in runs.groupby(runs["method"].str.contains("svm|llfm")):
        print(
            json.dumps([f"… their scores, {'with' if by_svm else 'without'} an SVM", rows["score"].tolist()])
        )
for name in NOTEBOOKS:
    show(f"Text outputs of `{name}`", text_outputs(Notebook(name)))
