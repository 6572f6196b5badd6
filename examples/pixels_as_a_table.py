"""Play some pixels of FashionMNIST as a table, and draw accuracy against a budget."""

import revealgym as rg

images = rg.load_dataset("fashion-mnist")
splits = {}
for split in "train", "test":
    pictures, labels = images.split(split)
    grid = pictures[:2000, 2::4, 2::4]  # every fourth pixel of every fourth row
    splits[split] = grid.reshape(len(grid), -1), labels[:2000]
table = rg.load_dataset(splits, kind="table")

curves = rg.sweep("TableReveal-v0", budgets=range(1, 13), dataset=table)
print(curves)
curves.save("out/pixels-as-a-table")  # sweep.png has the curves
