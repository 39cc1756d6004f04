"""Generated image and video files."""

from io import BytesIO

from PIL import Image

VIDEO = b"\x00\x00\x00\x18ftypisom" + bytes(200)  # an MP4 header only


def build_picture(colour="teal", size=(64, 48), kind="PNG", mode="RGB", **options):
    Image.new(mode, size, colour).save(file := BytesIO(), kind, **options)
    return file.getvalue()
