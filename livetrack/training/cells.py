"""Training the networks that read cell moments. Each can be fitted alone."""

import hashlib
import pickle
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from livetrack.models import Arrays
from livetrack.training import drawing, mining, recipes, samples
from livetrack.training.material import Material
from livetrack.training.recipes import Recipe

_PACKAGE = Path(__file__).parents[1]
# Samples on disk are used again only while the code that drew them is unchanged.
_DRAWING_CODE = (
    *("covers", "drawing", "faces", "jaws", "lids", "lighting", "material", "painting"),
    *("portraits", "samples", "scenery", "scenes", "spectacles", "targets", "turning"),
    *("../detection/moments", "../detection/patches", "../detection/terrain"),
)
_FITTING_CODE = ("fitting", "layers")
_FACES_PER_JOB = 24
# The share of an epoch that makes a network good enough to find hard samples for its successor.
_SCOUT_EPOCHS = 0.5


def _fingerprint(modules: Sequence[str], *values: object) -> str:
    code = [(_PACKAGE / "training" / f"{name}.py").read_bytes() for name in modules]
    return hashlib.sha256(pickle.dumps((code, repr(values)))).hexdigest()[:12]


def seeded(seed: int, name: str) -> Generator:
    """Each step has random numbers of its own, so that it comes out the same when run alone."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Workshop:
    """One run's material and seed, and the folder that keeps its samples and unfinished fits."""

    material: Material
    seed: int
    folder: Path

    def draw(self, name: str) -> list[Path]:
        """The files of `faces`, which all the networks start from, or of `cabins`."""
        material = self.material
        labels = [replace(face, mesh=np.array(face.mesh.sum())) for face in material.faces]
        patches = [one.patch for one in recipes.ALL.values()]
        key = _fingerprint(_DRAWING_CODE, replace(material, faces=labels), self.seed, patches)
        jobs, random = material.in_jobs(_FACES_PER_JOB), seeded(self.seed, name)
        work = drawing.draw_faces if name == "faces" else drawing.draw_cabins
        return samples.draw(self.folder / f"{name}-{key}", work, jobs, random)

    def _checkpoint(self, recipe: Recipe, paths: Sequence[Path]) -> Path:
        key = _fingerprint(_FITTING_CODE, recipe, [path.parts[-2:] for path in paths])
        return self.folder / f"{recipe.name}-{key}.pt"

    def fit(self, recipe: Recipe, paths: Sequence[Path], cabins: Sequence[Path] = ()) -> Arrays:
        """Fits a network to the samples in the files, or finishes a fit that was stopped."""
        from livetrack.training.fitting import fit  # Workers that only draw need not load PyTorch.

        def fitted(recipe: Recipe, paths: Sequence[Path], parent: Path | None = None) -> Arrays:
            loaded = samples.load(paths, recipe.name)
            return fit(recipe, loaded, self.seed, self._checkpoint(recipe, paths), parent)

        if recipe.tuning_epochs:
            fitted(recipe, paths)
            tuning, parent = (
                replace(recipe, epochs=recipe.tuning_epochs),
                self._checkpoint(recipe, paths),
            )
            # A share of the first samples keeps it from forgetting them.
            return fitted(tuning, [*paths[::4], *cabins], parent)
        arrays = fitted(recipe, [*paths, *cabins])
        if recipe.is_signature:
            arrays["same_above"] = np.array(recipes.SAME_PERSON_ABOVE)
        return arrays

    def with_pits(self, faces: Sequence[Path]) -> list[Path]:
        """The faces' samples, and the pits that mislead the search."""
        return self._mine("pits", faces, recipes.SEARCH, mining.draw_pits)

    def with_impostors(self, faces: Sequence[Path], search: Arrays) -> list[Path]:
        """The faces' samples, and those proposals of the search that mislead the face network."""
        return self._mine("impostors", faces, recipes.FACE, mining.draw_impostors, search)

    def _mine(
        self,
        name: str,
        faces: Sequence[Path],
        recipe: Recipe,
        work: Callable[..., samples.Batch],
        *helpers: Arrays,
    ) -> list[Path]:
        """Three rounds. In the later two, a briefly fitted scout picks the hard samples."""
        paths, scout, jobs = list(faces), None, mining.mining_jobs(self.material)
        for round_ in range(3):
            if round_:
                scout = self.fit(replace(recipe, epochs=_SCOUT_EPOCHS), paths)
            weights = [one["weights0"].tobytes() for one in (*helpers, scout) if one]
            key = _fingerprint(["mining"], paths[-1].parent.name, weights)
            folder, random = self.folder / f"{name}-{key}", seeded(self.seed, f"{name}{round_}")
            paths += samples.draw(folder, partial(work, *helpers, scout), jobs, random)
        return paths
