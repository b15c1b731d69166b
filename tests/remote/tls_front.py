"""Ends mutual TLS in front of the development server, which has none."""

import asyncio
import ssl
import sys
from contextlib import suppress


async def pour(reader, writer):
    with suppress(OSError):
        while chunk := await reader.read(65536):
            writer.write(chunk)
    writer.close()


async def serve(port, behind, certificate, key, client_certificate):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client_certificate)
    context.load_cert_chain(certificate, key)
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])

    async def join(reader, writer):
        answers, asker = await asyncio.open_connection("127.0.0.1", behind)
        await asyncio.gather(pour(reader, asker), pour(answers, writer))

    server = await asyncio.start_server(join, "127.0.0.1", port, ssl=context)
    await server.serve_forever()


asyncio.run(serve(*sys.argv[1:]))
