"""An event loop hands password hashing to its executor."""
import asyncio
import hashlib


def hash_password(password):
    return hashlib.pbkdf2_hmac("sha256", password, b"salt", 400_000)  # CAUSE


async def main():
    for user in range(8):
        await asyncio.to_thread(hash_password, b"secret%d" % user)
        await asyncio.sleep(0.01)


asyncio.run(main())
