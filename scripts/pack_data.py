"""Rebuild the packaged images from the original FashionMNIST: pack_data.py [FOLDER]"""

import sys

from revealgym._support.files import ASSETS, write_atomically
from revealgym.classifiers.fingerprints import save_fingerprints
from revealgym.data.builtin import fashion

full = fashion.load_full(*sys.argv[1:2])
write_atomically(fashion.PACKAGED, fashion.pack(full))
save_fingerprints(ASSETS, full.split("fit")[0])
