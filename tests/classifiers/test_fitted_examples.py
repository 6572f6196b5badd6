"""A classifier recognises the examples that it was fitted on."""

import pytest
from toys import small_images

from revealgym.classifiers.recipes import Recipe
from revealgym.classifiers.training import train_classifier
from revealgym.data import from_arrays, load_dataset
from revealgym.data.builtin import fashion
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies import FixedK, Stream


@pytest.mark.filterwarnings("ignore:.*near chance")
@pytest.mark.slow
def test_a_classifier_counts_the_scored_images_that_it_was_fitted_on(full_data):
    images, labels = small_images(600), load_dataset().split("val")[1][:600]
    before = from_arrays(images[:500], labels[:500], classes=list("abcdefghij"))
    folder = train_classifier("net", Recipe("plain", epochs=4, batch_size=32), before)
    grown = from_arrays(images, labels, classes=before.classes)
    fitted = {image.tobytes() for image in before.split("fit")[0]}
    count = sum(image.tobytes() in fitted for image in grown.split("test")[0])
    with pytest.raises(RevealError, match=f"fitted on {count} of the 121 test"):
        Game(dataset=grown, classifier=folder, split="test")
    assert Stream(FixedK(0), classifier=folder).classes == before.classes

    images, labels = fashion.load_full(full_data).split("fit")
    with pytest.raises(RevealError, match="fitted on 30 of the 30 test"):
        Game(
            dataset={"train": load_dataset().split("val"), "test": (images[:30], labels[:30])},
            split="test",
        )
