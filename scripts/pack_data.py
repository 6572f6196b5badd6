"""Rebuild the packaged images from the original FashionMNIST: pack_data.py [FOLDER]"""

import sys

from revealgym.data import fashion
from revealgym.files import write_atomically

write_atomically(fashion.PACKAGED, fashion.pack(fashion.load_full(*sys.argv[1:2])))
