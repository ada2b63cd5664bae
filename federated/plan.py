"""All that a client needs to know, besides each round's weights and number."""

import json
from dataclasses import asdict, dataclass, replace

from federated.federation import MAX_CHANGE, Federation
from shr_tf.errors import ShrError
from shr_tf.models.registry import architecture
from shr_tf.training.recipe import Recipe

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Plan:
    """Plain data: it names an architecture and its options, and holds no code and no path.

    Under a `private` plan every client has the weight 1, and reports no logs.
    """

    recipe: Recipe
    local_epochs: int
    clip_norm: float | None = None
    max_change: float = MAX_CHANGE
    private: bool = False

    @classmethod
    def of(cls, recipe: Recipe, federation: Federation) -> Plan:
        """The plan for a recipe that has been through `fitted_to`."""
        return cls(
            replace(recipe, start=None),  # The first weights arrive like any round's.
            federation.local_epochs,
            federation.clip_norm,
            federation.max_change,
            federation.private,
        )

    @property
    def value_bound(self) -> float:
        """No value of an update's `change` is further from zero."""
        return min(self.max_change, self.clip_norm or self.max_change)

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Plan:
        try:
            fields = json.loads(text)
            if (version := fields.pop("format_version")) != FORMAT_VERSION:
                raise ShrError(f"it has format {version}, and this shr-tf reads {FORMAT_VERSION}")
            recipe = replace(Recipe(**fields.pop("recipe")), start=None)
            architecture(recipe.model)  # A plan may not send a client to open a file.
            return cls(recipe, **fields)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ShrError(f"the training plan is not readable: {error}") from error
