"""The public corpora of sentences: where each comes from, and how it becomes lines of tokens."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Callable, Mapping

import numpy as np
from etils import epath

from fm_gan_tf.data.pinned import Pinned
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.messages import UserError

Splits = dict[str, list[str]]

_GITHUB = "https://raw.githubusercontent.com/"
_FALLING_SHORT = (
    f"{_GITHUB}pclucas14/GansFallingShort/e6be915b1aed7843d83f7d543bfb8de9f3d3461f/"
    "real_data_experiments/data/"
)
_MMVAE = f"{_GITHUB}iffsid/mmvae/54398d75c144e9b6c06ef5c33a0ee9a162638b7d/data/cub/"
_SHEN = (
    f"{_GITHUB}shentianxiao/language-style-transfer/f078a9d342705ea62b04dd3ac5926d3467c2ac63/"
    "data/yelp/"
)
_LI = (
    f"{_GITHUB}lijuncen/Sentiment-and-Style-Transfer/14a48fa3f49a5d0020083830901037a4640deab4/"
    "data/yelp/"
)
_DUAL_RL = f"{_GITHUB}luofuli/DualRL/f412d903de683cf00ca471a1e413f916911a811c/references/yelp/"
_YELP_BLOBS = {
    "train_0": "036fc63dbd061c90f6ee7239153a091e65efebaf",
    "train_1": "bacfff7637e2e98b9c37590c29e81f0ec99bf7ab",
    "dev_0": "1d011d817f637bece07533d8ef8e70227298f980",
    "dev_1": "f36e27ed83f3581ed17470ed4add7a2e56845df5",
}
_YELP_TEST_BLOBS = {
    "test_0": "2644815d5cff0683587f8890337761642ae8ca2b",
    "test_1": "248f90c61f8c20cb680bc507f587ad75b479c590",
}
_YELP_REFERENCE_BLOBS = {
    "reference0_0": "5b302defbbb23f796b405c71580e69afa92e10d1",
    "reference0_1": "7405c42567426f8d7f48c736ea094034ff708a94",
    "reference1_0": "c77deefbeec2686f71c795a116cd943c96410ca4",
    "reference1_1": "af50fb44d440311dbb6fdd282eee5accca9ea805",
    "reference2_0": "07b87afa334f9517f68efbb05ee1170e15208f08",
    "reference2_1": "dd31317e54abab3d651562e77d93fe7bf6dd3e3a",
    "reference3_0": "d83986c72f77d40e3f30c97682bd62268ab5584f",
    "reference3_1": "6e8743c1c111c8e586757fc74cd853b80a99ee0e",
}
_YELP_FILES = {
    split: "sentiment." + split.replace("_", ".") for split in _YELP_BLOBS | _YELP_TEST_BLOBS
}
_YELP_REFERENCES = {split: split.replace("_", ".") for split in _YELP_REFERENCE_BLOBS}
_JHAMTANI = (
    f"{_GITHUB}harsh19/Shakespearizing-Modern-English/e2669eadf12b59573847ac725ce6ce685eff528d/"
    "data/"
)
_SHAKESPEARE_BLOBS = {  # Of the modern English, and of the original.
    "train": (
        "f8f5e7cb2517ad3c2ca8448c19de66de985fe30c",
        "a6de98ddc3be64818518936e12d1e160dbbc6798",
    ),
    "valid": (
        "888921af6f0171f5b8e918482ddad994eaa46534",
        "69b9ac517cd1b500fba4c1908f9e74f84286f2c2",
    ),
    "test": (
        "a07cffad23242a2db8237299126e36dea4eaa137",
        "fb87bae3f087b3ffc14435ac9f2673e814d17d73",
    ),
}
_MULTI30K = f"{_GITHUB}multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/"
_MULTI30K_BLOBS = {
    "train_en": "c32171861a73baa8e03addf4ce68a171e5accb8e",
    "train_fr": "30daf88ff290be782913d9fe6a5b483082f9f509",
    "train_de": "11b78d683a4b828112b7669db5cadad3fb4e85db",
    "train_cs": "675bc79412d884e8357bcee654864d277ba34e78",
    "val_en": "92e57fca89d138f53e63344e060b1537447ee0c2",
    "val_fr": "728e7389ed4a42aa5a3eba3730b2344a9997bc07",
    "val_de": "c6857bc2d0677816724f2b1824716561680a04b2",
    "val_cs": "e250cb6a27c08129d35a6ac4778283bb8f8c713a",
    "test_en": "3cfeb6d491272cda612d6c22ff4ca428ba2bdd40",
    "test_fr": "bda7341eb67e6378ac27c6edf7718dd9d17e5575",
    "test_de": "d21afb3363f4d61e9fc5ef3044c903b44935d241",
    "test_cs": "aee3f6f6adcdabae828bf31d45febb22e32480fe",
}


def _multi30k_file(split: str) -> str:
    return _MULTI30K + split.replace("_", ".lc.norm.tok.").replace("test", "test_2016_flickr")


def _as_they_are(files: Mapping[str, bytes]) -> Splits:
    return {split: content.decode().splitlines() for split, content in files.items()}


def _tokenised(files: Mapping[str, bytes]) -> Splits:
    words = Tokenizer("words", lowercase=True)
    splits = {}
    for split, lines in _as_they_are(files).items():
        splits[split] = [" ".join(words(line)) for line in lines]
    return splits


def _sampled_captions(files: Mapping[str, bytes]) -> Splits:
    """As many captions as Chen et al. use, from separate images for training and testing."""
    with zipfile.ZipFile(io.BytesIO(files["captions"])) as archive:
        images = json.loads(archive.read("dataset_coco.json"))["images"]
    splits = {}
    for split, count in (("train", 120_000), ("test", 10_000)):
        captions = []
        for image in images:
            image_split = "test" if image["split"] == "test" else "train"
            if image_split == split:
                captions += [" ".join([*each["tokens"], "."]) for each in image["sentences"]]
        # NumPy keeps the legacy generator's stream the same in every version.
        order = np.random.RandomState(0).permutation(len(captions))
        splits[split] = [captions[i] for i in order[:count]]
    return splits


def _without_test_sentences(files: Mapping[str, bytes]) -> Splits:
    """Li et al. took their test sentences from Shen et al.'s dev files."""
    splits = {}
    for split, content in files.items():
        # The references are ASCII, but for one word in GBK.
        encoding = "gbk" if split in _YELP_REFERENCES else "utf-8"
        splits[split] = content.decode(encoding).splitlines()
    tests = {line.strip() for line in splits["test_0"] + splits["test_1"]}
    for split in _YELP_BLOBS:
        splits[split] = [line for line in splits[split] if line.strip() not in tests]
    return splits


def _yelp_sources() -> dict[str, Pinned]:
    sources = {}
    for split, blob in _YELP_BLOBS.items():
        sources[split] = Pinned(_SHEN + _YELP_FILES[split], blob)
    for split, blob in _YELP_TEST_BLOBS.items():
        sources[split] = Pinned(_LI + _YELP_FILES[split], blob)
    for split, blob in _YELP_REFERENCE_BLOBS.items():
        sources[split] = Pinned(_DUAL_RL + _YELP_REFERENCES[split], blob)
    return sources


def _shakespeare_sources() -> dict[str, Pinned]:
    sources = {}
    for split, (modern, original) in _SHAKESPEARE_BLOBS.items():
        sources[f"{split}_0"] = Pinned(f"{_JHAMTANI}{split}.modern.nltktok", modern)
        sources[f"{split}_1"] = Pinned(f"{_JHAMTANI}{split}.original.nltktok", original)
    return sources


@dataclasses.dataclass(frozen=True)
class PublicCorpus:
    description: str
    sources: Mapping[str, Pinned]
    convert: Callable[[Mapping[str, bytes]], Splits] = _as_they_are
    # What --data_dir holds in place of the download, by split.
    files: Mapping[str, str] = dataclasses.field(
        default_factory=lambda: {"train": "train.txt", "test": "test.txt"}
    )
    optional_files: Mapping[str, str] = dataclasses.field(default_factory=dict)
    offline: str = "--dataset=demo or --dataset=oracle"

    def download(self) -> Splits:
        return self.convert({name: source.fetch() for name, source in self.sources.items()})


CORPORA = {
    "coco_small": PublicCorpus(
        "10,000 + 10,000 captions (COCO Consortium, CC BY 4.0), split as by Caccia et al.",
        {
            "train": Pinned(
                f"{_FALLING_SHORT}coco/train.txt", "0b4e0916b7530f8319ed8263545a2147f3c7e3ff"
            ),
            "test": Pinned(
                f"{_FALLING_SHORT}coco/test.txt", "d94a772f212e796f45f79dcb58a81b32c8bee068"
            ),
        },
    ),
    "coco": PublicCorpus(
        "120,000 + 10,000 captions (COCO Consortium, CC BY 4.0), from Karpathy's files.",
        {
            "captions": Pinned(
                "https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip",
                "4cfd70132527b80933105e5829dc9034eaab9573482e2e680abbab6130244817",
            )
        },
        _sampled_captions,
    ),
    "news": PublicCorpus(
        "EMNLP2017 WMT News (for research use), split as by Caccia et al.",
        {
            "train": Pinned(
                f"{_FALLING_SHORT}news/train.txt", "66abc879b4d72f13de02183b71cffb8f3e83b5bd"
            ),
            "test": Pinned(
                f"{_FALLING_SHORT}news/test.txt", "1d4c71fd6800b039ca000f5209ceff31a5fc5797"
            ),
        },
    ),
    "cub": PublicCorpus(
        "Descriptions of birds (Reed et al. 2016), split by species.",
        {
            "train": Pinned(
                f"{_MMVAE}text_trainvalclasses.txt", "de172dbd09a07014c94b1c86f340b26fbf150092"
            ),
            "test": Pinned(
                f"{_MMVAE}text_testclasses.txt", "e392e3dee667707764994624ac0e842606d932e0"
            ),
        },
        _tokenised,
    ),
    "yelp": PublicCorpus(
        "Negative (0) and positive (1) sentences from Yelp reviews (Shen et al. 2017), with the "
        "test set of Li et al. (2018) and the references of Luo et al. (2019). Yelp's terms apply.",
        _yelp_sources(),
        _without_test_sentences,
        _YELP_FILES,
        _YELP_REFERENCES,
        "--dataset=demo",
    ),
    "shakespeare": PublicCorpus(
        "Modern paraphrases (0) of sentences from Shakespeare's plays (1), line for line "
        "(Xu et al. 2012), as split by Jhamtani et al. (2017). They are from SparkNotes.",
        _shakespeare_sources(),
        files={split: split.replace("_", ".") for split in _shakespeare_sources()},
        offline="--dataset=demo",
    ),
    "multi30k": PublicCorpus(
        "Captions in English, French, German and Czech, line for line (Elliott et al. 2016 and "
        "2017; Barrault et al. 2018). For non-commercial research and education.",
        {split: Pinned(_multi30k_file(split), blob) for split, blob in _MULTI30K_BLOBS.items()},
        files={split: split.replace("_", ".") for split in _MULTI30K_BLOBS},
        offline="--plain_file and --cipher_file",
    ),
}


def find_files(data_dir: str, name: str, files: list[str]) -> epath.Path:
    """The folder that holds `files`: `data_dir`, or its subfolder for the data set."""
    root = epath.Path(data_dir).expanduser()
    for folder in (root / name, root):
        if folder.is_dir() and all((folder / file).exists() for file in files):
            return folder
    raise UserError(f"--data_dir: neither {root} nor {root / name} holds {' and '.join(files)}.")


def read_folder(name: str, data_dir: str, reader: TextReader) -> Splits:
    files = CORPORA[name].files
    folder = find_files(data_dir, name, list(files.values()))
    splits = {split: reader.lines(str(folder / file), "data_dir") for split, file in files.items()}
    for split, file in CORPORA[name].optional_files.items():
        if (folder / file).exists():
            # It may have columns, which its task knows how to choose from.
            splits[split] = reader.raw_lines(str(folder / file), "data_dir")
    return splits
