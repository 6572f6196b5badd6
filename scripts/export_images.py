"""Write 1,000 FashionMNIST images as a folder for each class. Usage: export_images.py FOLDER."""

import sys
from pathlib import Path

from PIL import Image

from revealgym.data import load_dataset

images, labels = load_dataset().split("val")
for index in range(1000):
    (folder := Path(sys.argv[1]) / str(labels[index])).mkdir(parents=True, exist_ok=True)
    Image.fromarray(images[index]).save(folder / f"{index}.png")
