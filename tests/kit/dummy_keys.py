"""Keys that look real and open nothing. They are made when needed, so no file holds one."""

import base64
import random
import string
import textwrap


def random_word(length, seed=0, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=length))


def token(seed=0):
    return "ghp_" + random_word(36, seed)


def private_key(seed=0):
    lines = textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(600)).decode(), 64)
    label = "RSA PRIVATE KEY"
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----", ""])
