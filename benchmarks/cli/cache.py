"""`revealgym cache`."""

from dataclasses import dataclass
from datetime import datetime

from revealgym._support import caches


@dataclass(frozen=True, kw_only=True)
class CacheCommand:
    """Show or clear the cache. REVEALGYM_CACHE moves it, or disables it when set to off."""

    clear: bool = False
    """Remove every cached trace and fitted classifier."""

    def run(self) -> None:
        folder = caches.cache_folder()
        if folder is None:
            print("The cache is off, because of REVEALGYM_CACHE.")
            return
        if self.clear:
            caches.shrink_to(0)
        files = caches.cached_files()
        for path, status in files:
            used = f"{datetime.fromtimestamp(status.st_mtime):%Y-%m-%d %H:%M}"
            size = f"{caches.bytes_on_disk(status) / 1e6:7.1f} of {status.st_size / 1e6:7.1f} MB"
            print(f"{path.relative_to(folder)}  {size}  last used {used}")
        if self.clear and files:
            print("These files are in use, or not yours to remove.")
        total = sum(caches.bytes_on_disk(status) for _, status in files)
        print(
            f"{folder}: {len(files)} files, {total / 1e9:.2f} of {caches.size_limit() / 1e9:g} GB"
        )
