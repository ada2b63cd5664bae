"""Small copies of each data set's layout.

Sample number n has a clean image of level n, and glare that adds 100 to its top left quarter. So
a wrong partner, panel or mask shows in the pixels.
"""

import numpy as np

from tests.images.samples import save


def images(n, height=16, width=16):
    clean = np.full((height, width, 3), n, np.uint8)
    mask = np.zeros((height, width), np.uint8)
    mask[: height // 2, : width // 2] = 1
    return clean + 100 * mask[..., None], clean, 255 * mask


def write(n, *paths, size=(16, 16)):
    """Sample n to the paths of its glare, clean and perhaps mask."""
    for path, pixels in zip(paths, images(n, *size), strict=False):
        save(path, pixels, quality=100)


def plain(root, numbers=range(3)):
    for n in numbers:
        write(n, root / f"input/{n:03}.png", root / f"target/{n:03}.png")


def untidy(root):
    write(1, root / "Input/Card.PNG", root / "TARGET/card.jpg", root / "mask/CARD.bmp")
    write(2, root / "Input/a.b.tif", root / "TARGET/a.b.png")
    (root / "Input/Thumbs.db").write_bytes(b"\0" * 99)
    (root / "Input/._Card.PNG").write_bytes(b"\0" * 99)


def dhan(root):
    for n, split in enumerate(["train", "train", "val", "test/PSD", "test/SHIQ"]):
        write(n, root / split / f"specular/{n}.png", root / split / f"diffuse/{n}.png")


def shiq(root):
    for n, split in enumerate(["train", "train", "test"]):
        stem = f"SHIQ_data_10825/{split}/1400{n}"
        write(n, *(root / f"{stem}_{kind}.png" for kind in "ADT"))
        write(77, root / f"{stem}_S.png")


def psd(root):
    names = [
        ("PSD_Train", "Train_1.png", "Train_1.JPG"),
        ("PSD_val", "Val_0001.png", "Val_0001.png"),
        ("PSD_val", "Val_01.jpg", "Val_01.png"),
        ("PSD_Test", "Test (1).png", "Test_ (1).png"),
        ("PSD_Test", "Test (10).png", "Test_ (10).png"),
    ]
    for n, (split, glare, clean) in enumerate(names):
        folder = root / "PSD_Dataset" / split
        write(10 * n, folder / f"{split}_specular" / glare, folder / f"{split}_diffuse" / clean)
    groups = root / "PSD_Dataset/PSD_Train/PSD_Train_group"
    for n in (50, 60):
        for angle in ("02", "12"):
            write(n, groups / f"group-00{n}-idx-{angle}.png", groups / f"group-00{n}-idx-01.png")


def sshr(root):
    for n, scene in enumerate(["train/048721", "train/048722", "test/000003"]):
        write(10 * n, *(root / f"SSHR/{scene}/0024_{kind}.jpg" for kind in "id"))
        for kind in ("a", "s", "m", "r", "d_tc"):
            write(150, root / f"SSHR/{scene}/0024_{kind}.jpg")


def strips(root, size=(16, 16)):
    for n, split in enumerate(["train", "train", "val"]):
        glare, clean, mask = images(n, *size)
        soft = np.where(mask, 128, 127 if size[0] == size[1] else 0).astype(np.uint8)
        save(root / f"SD1/{split}/{n}.png", np.hstack([clean, glare, np.dstack([soft] * 3)]))


def wide_strips(root):
    strips(root, size=(16, 24))


def listed_strips(root):
    strips(root)
    (root / "SD1/val/2.png").rename(root / "SD1/train/2.png")
    (root / "SD1/train").rename(root / "SD1/images")
    (root / "SD1/train.txt").write_bytes(
        b"images/0.png\r\n\r\n/home/x/images/1.png" + b"\r\n" * 3000
    )
    (root / "SD1/val_list.txt").write_bytes(b"D:\\data\\images\\2.png\r\n")
    (root / "SD1/README.txt").write_text("Strips.\n")


def dochighlight(root):
    write(10, root / "train/a_1_in.png", root / "train/a_1_gt.jpg", size=(32, 16))
    write(20, root / "test/b_in.JPG", root / "test/b_gt.jpg")
