"""Each line registers an embedder, and has it saved with models."""

from .character_features import CharacterFeatures
from .embedder import Embedder
from .encoder_states import EncoderStates
from .hashed_spelling import HashedSpelling
from .string_embeddings import StringEmbeddings
from .word_vectors import WordVectors
