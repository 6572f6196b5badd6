"""Stop reading a sentence once a pretrained model is sure of its sentiment.

Usage: stop_reading.py FILE, where each line has a sentence, a tab, and 0 (negative) or 1.
"""

import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import revealgym as rg
from revealgym import policies

NAME = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForSequenceClassification.from_pretrained(NAME).eval()


@torch.no_grad()
def trace(sentence: str) -> torch.Tensor:
    """The belief before any word, and after each."""
    words = sentence.split()
    prefixes = [" ".join(words[:count]) for count in range(1, len(words) + 1)]
    inputs = tokenizer(prefixes, padding=True, truncation=True, return_tensors="pt")
    return torch.cat([torch.full((1, 2), 0.5), model(**inputs).logits.softmax(1)])


lines = Path(sys.argv[1]).read_text("utf-8-sig").splitlines()
sentences, labels = zip(*(line.rsplit("\t", 1) for line in lines if line.strip()), strict=True)
data = rg.from_traces([trace(each).numpy() for each in sentences], [int(label) for label in labels])
terms = {"dataset": data, "reward": rg.Cost(alpha=0.7)}
fits = policies.calibrate_fixed_k, policies.calibrate_threshold, policies.fit_backward_induction
rules = {fit.__name__: fit(rg.make_game(**terms)) for fit in fits}
for name, policy in (rules | {"read it all": policies.FixedK(10**6)}).items():
    ends = rg.evaluate(policy, **terms)
    print(f"{name}: cost {-ends.mean_reward:.3f}, accuracy {ends.accuracy:.3f}", end=", ")
    print(f"{ends.mean_revealed:.1f} words")
