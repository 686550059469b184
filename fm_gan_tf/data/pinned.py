"""A file to download, which must have a known checksum."""

import dataclasses
import hashlib
import http.client
import urllib.request

from fm_gan_tf.messages import UserError, note

_TIMEOUT_SECONDS = 8


@dataclasses.dataclass(frozen=True)
class Pinned:
    url: str
    digest: str  # A SHA-256, or the id of a git blob.

    def matches(self, content: bytes) -> bool:
        blob = hashlib.sha1(b"blob %d\0" % len(content) + content)
        return self.digest in (hashlib.sha256(content).hexdigest(), blob.hexdigest())

    def fetch(self) -> bytes:
        note(f"Downloading {self.url}")
        try:
            with urllib.request.urlopen(self.url, timeout=_TIMEOUT_SECONDS) as response:
                content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise UserError(f"Cannot download {self.url} ({error}).") from None
        if not self.matches(content):
            raise UserError(f"{self.url} does not have the pinned checksum, {self.digest}.")
        return content
