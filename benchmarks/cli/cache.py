"""`revealgym cache`."""

from dataclasses import dataclass
from datetime import datetime

from revealgym.predictions import cache


@dataclass(frozen=True, kw_only=True)
class CacheCommand:
    """Show or clear the trace cache. REVEALGYM_CACHE moves it, or disables it when set to off."""

    clear: bool = False
    """Remove every cached trace."""

    def run(self) -> None:
        folder = cache.trace_folder()
        if folder is None:
            print("The trace cache is off, because of REVEALGYM_CACHE.")
            return
        if self.clear:
            cache.shrink_to(0)
        files = cache.cached_files()
        for path, status in files:
            used = f"{datetime.fromtimestamp(status.st_mtime):%Y-%m-%d %H:%M}"
            size = f"{cache.bytes_on_disk(status) / 1e6:7.1f} of {status.st_size / 1e6:7.1f} MB"
            print(f"{path.name}  {size}  last used {used}")
        if self.clear and files:
            print("These files are in use, or not yours to remove.")
        total = sum(cache.bytes_on_disk(status) for _, status in files)
        print(f"{folder}: {len(files)} files, {total / 1e9:.2f} of {cache.size_limit() / 1e9:g} GB")
