"""Choose which of 49 patches a pretrained ResNet-18 should see.

Usage: where_to_look.py FOLDER, which holds a folder of images for each class.
"""

import sys

import numpy as np
import timm
import torch
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from torchvision import datasets, transforms

import revealgym as rg
from revealgym import policies

ID, KEPT = "TableReveal-v0", 8  # columns for each patch
model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
normalise = transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
prepare = transforms.Compose([transforms.Resize((224, 224)), transforms.ToTensor(), normalise])
images = datasets.ImageFolder(sys.argv[1], prepare)

with torch.no_grad():  # each patch alone, so that no hidden one leaks in
    cut = (image.unfold(1, 32, 32).unfold(2, 32, 32).flatten(1, 2) for image, _ in images)
    embedded = np.stack([model(patches.transpose(0, 1)).numpy() for patches in cut])
labels = np.array(images.targets)
train, test = train_test_split(range(len(labels)), stratify=labels, test_size=0.2, random_state=0)
shrink = PCA(KEPT, random_state=0).fit(embedded[train].reshape(-1, 512))
rows = shrink.transform(embedded.reshape(-1, 512)).reshape(len(labels), -1)

data = rg.from_table(rows[train], labels[train], test=(rows[test], labels[test]))
bundles = {f"patch {i}": range(i * KEPT, (i + 1) * KEPT) for i in range(49)}
game = rg.make_game(ID, dataset=data, bundles=bundles)
for fit in policies.calibrate_threshold, policies.fit_best_order, policies.fit_greedy:
    ends = rg.evaluate(fit(game), ID, dataset=data, bundles=bundles)
    print(f"{fit.__name__}: cost {-ends.mean_reward:.3f}, accuracy {ends.accuracy:.3f}", end=", ")
    print(f"{ends.mean_revealed:.1f} patches")
