import pytest

from shop.media.paths import build_picture_path, build_video_path
from shop.media.store import MediaStore
from tests.support.pictures import VIDEO, build_picture
from tests.support.serving import create_http_client


async def test_a_picture_is_immutable_and_loads_cross_origin(server, config):
    key = MediaStore(config.media_dir).add_picture(build_picture())
    async with create_http_client(server) as web:
        response = await web.get(build_picture_path(key, "card"))
    assert response.content[8:12] == b"WEBP"
    assert response.headers["content-type"] == "image/webp"
    assert "immutable" in response.headers["cache-control"]
    assert response.headers.get_list("cross-origin-resource-policy") == ["cross-origin"]


async def test_video_is_served_in_ranges(server, config):
    key = MediaStore(config.media_dir).add_video(VIDEO)
    async with create_http_client(server) as web:
        response = await web.get(build_video_path(key), headers={"Range": "bytes=4-11"})
    assert (response.status_code, response.content) == (206, b"ftypisom")


@pytest.mark.parametrize("name", ["0" * 32 + "-card.webp", "..%2Fsecret"])
async def test_only_stored_files_are_served(server, config, name):
    (config.data_dir / "secret").write_text("secret")
    async with create_http_client(server) as web:
        assert (await web.get(f"/media/{name}")).status_code == 404
