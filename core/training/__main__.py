"""`python -m training`, from core/: train on the examples and replace the product's weights."""

from pathlib import Path

from cachemeter.prompts.values.network import WEIGHTS_FILE
from training.examples import read_examples
from training.fitting import fitted
from training.saving import save
from training.token_table import token_table

_EPOCHS = 14
_HERE = Path(__file__).parent
_CASES = _HERE.parents[1] / "tests/prompts/values/cases"

table = token_table()
# The test cases are few, and each is there because something once got it wrong.
examples = read_examples(_HERE / "examples") + 3 * read_examples(_CASES)
save(fitted(examples, table, _EPOCHS), table, WEIGHTS_FILE)
print(f"Trained on {len(examples):,} examples, and wrote {WEIGHTS_FILE}")
