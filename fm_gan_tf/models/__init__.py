"""Every Keras model. Importing this package lets `keras.saving.load_model` open any of them."""

from fm_gan_tf.models.ciphergan import CipherGanGenerator, CipherGanTrunk
from fm_gan_tf.models.classifier import Classifier
from fm_gan_tf.models.critics import Critic, Discriminator, FeatureCritic, MmdCritic, SinkhornCritic
from fm_gan_tf.models.encoder import Encoder
from fm_gan_tf.models.hierarchical_model import HierarchicalModel
from fm_gan_tf.models.language_model import LanguageModel, LstmModel
from fm_gan_tf.models.leaked_model import LeakedModel
from fm_gan_tf.models.rewriter import Rewriter
from fm_gan_tf.models.table import TableGenerator, WindowExtractor
from fm_gan_tf.nn.text_cnn import TextCnn

__all__ = [
    "CipherGanGenerator", "CipherGanTrunk", "Classifier", "Critic", "Discriminator", "Encoder",
    "FeatureCritic", "HierarchicalModel", "LanguageModel", "LeakedModel", "LstmModel", "MmdCritic",
    "Rewriter", "SinkhornCritic", "TableGenerator", "TextCnn", "WindowExtractor",
]  # fmt: skip
