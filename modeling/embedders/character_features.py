"""A vector from each word's spelling alone, learnt with the task (Lample et al., 2016)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ...configuration.configuration_char_lm import CharLMConfig
from ..lstm import BiLSTM
from ..ragged import length_mask, take
from ..units import Units
from .embedder import Embedder


class CharacterFeatures(Embedder, name="character_features"):
    def __init__(self, config: CharLMConfig) -> None:
        super().__init__()
        self.size = 2 * config.character_hidden_size
        self.as_flair = config.character_features == "flair"
        self.embedding = nn.Embedding(config.vocab_size, config.character_embedding_size)
        self.lstm = BiLSTM(config.character_embedding_size, config.character_hidden_size)

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:
        input_ids = inputs["input_ids"]
        lengths = (units.last_tokens - units.first_tokens + 1).flatten()  # [batch × units]
        row_starts = input_ids.shape[1] * torch.arange(input_ids.shape[0], device=lengths.device)[:, None]
        firsts = (row_starts + units.first_tokens).flatten()
        groups = _groups_of_like_length(lengths)
        features, spelling_ids = [], []
        for words in groups:
            word_lengths = lengths[words]
            steps = torch.arange(word_lengths.max(), device=lengths.device)  # type: ignore[call-overload]
            spellings = input_ids.flatten()[firsts[words, None] + torch.minimum(steps, word_lengths[:, None] - 1)]
            features.append(self._read(spellings, word_lengths))
            if self.as_flair:
                spelling_ids.append(self._identify(spellings, word_lengths) + len(features) * lengths.shape[0])

        places = torch.cat(groups).argsort().view_as(units.first_tokens)
        if not self.as_flair:
            return torch.cat(features)[places]
        mask = units.mask
        ids = torch.cat(spelling_ids)[places] * mask
        return _misplace_repeats(torch.cat(features)[places], ids, lengths.view_as(mask) * mask)

    def _read(self, spellings: Tensor, lengths: Tensor) -> Tensor:
        states = self.lstm(self.embedding(spellings), lengths)  # [words, length, 2 × hidden]
        at_last = take(states, lengths[:, None] - 1)[:, 0]
        if self.as_flair:  # Flair reads both directions at the last character.
            return at_last
        return torch.cat([at_last.chunk(2, dim=1)[0], states[:, 0].chunk(2, dim=1)[1]], dim=1)

    def _identify(self, spellings: Tensor, lengths: Tensor) -> Tensor:
        """One id for each distinct spelling. Characters that Flair did not know share a vector, and count as one."""
        _, characters = self.embedding.weight.unique(dim=0, return_inverse=True)
        spellings = characters[spellings].masked_fill(~length_mask(lengths, spellings.shape[1]), -1)
        return spellings.unique(dim=0, return_inverse=True)[1]


def _groups_of_like_length(lengths: Tensor) -> list[Tensor]:
    """Indices into `lengths`, grouped so that one very long word does not pad all the others."""
    if torch.jit.is_tracing():  # A graph cannot have as many groups as its input happens to need.
        return [torch.arange(lengths.shape[0], device=lengths.device)]
    classes = lengths.float().log2().div(2).ceil().clamp(min=1)
    return [(classes == length_class).nonzero()[:, 0] for length_class in classes.unique()]


def _misplace_repeats(features: Tensor, spelling_ids: Tensor, lengths: Tensor) -> Tensor:
    """Flair sorts a sentence's words by length, and puts back only the last of several that are spelt alike.

    The others keep the features that the sort left in their place. Its taggers were trained that way.
    """
    places = torch.arange(lengths.shape[1], device=lengths.device)
    recurs = ((spelling_ids[:, :, None] == spelling_ids[:, None, :]) & (places[:, None] < places)).any(2)
    longest_first = (places - lengths * lengths.shape[1]).argsort(1)
    return torch.where(recurs[..., None], take(features, longest_first), features)
