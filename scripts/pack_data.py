"""Rebuild the packaged images from the original FashionMNIST: pack_data.py [FOLDER]"""

import sys

from revealgym._support.files import write_atomically
from revealgym.data import fashion

write_atomically(fashion.PACKAGED, fashion.pack(fashion.load_full(*sys.argv[1:2])))
