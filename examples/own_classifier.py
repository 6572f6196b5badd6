"""Any module from images to logits can play. This one answers with the nearest class mean.

From this folder: revealgym benchmark --classifier own_classifier:build --env RowReveal-v0
"""

import torch

import revealgym as rg


def build() -> torch.nn.Module:
    images, labels = rg.load_dataset("fashion-mnist").split("fit")
    pixels = torch.tensor(images).flatten(1) / 255
    means = torch.stack([pixels[labels == label].mean(0) for label in range(10)])
    linear = torch.nn.Linear(784, 10)
    linear.load_state_dict({"weight": means, "bias": -means.square().sum(1) / 2})
    return torch.nn.Sequential(torch.nn.Flatten(), linear)


if __name__ == "__main__":
    result = rg.evaluate(rg.policies.FixedK(420), "RowReveal-v0", classifier=build(), fill=0.3)
    print(f"reward {result.mean_reward:.1f}, accuracy {result.accuracy:.3f}")
