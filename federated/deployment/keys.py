"""Private keys, and the coordinator's certificate."""

import hashlib
import os
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from shr_tf.errors import ShrError

CERTIFICATE_LIFE = timedelta(days=5 * 365)
_PEM = serialization.Encoding.PEM


def create_key(path: Path) -> ec.EllipticCurvePrivateKey:
    """A new key, in a file that nobody else could read at any moment. None is ever replaced."""
    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise ShrError(f"{path.parent} already holds a key; use another folder") from None
    with os.fdopen(descriptor, "wb") as file:
        file.write(pem)
    return key


def read_key(path: Path) -> ec.EllipticCurvePrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except TypeError, ValueError:
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise ShrError(f"{path} is not a key that shr-fed made")
    return key


def public_pem(key: ec.EllipticCurvePublicKey) -> str:
    return key.public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


def is_public_pem(text: str) -> bool:
    """Flower knows a member by these very bytes, so no other spelling of the key will do."""
    key = serialization.load_pem_public_key(text.encode())
    return isinstance(key, ec.EllipticCurvePublicKey) and public_pem(key) == text


def self_signed_certificate(key: ec.EllipticCurvePrivateKey, host: str) -> str:
    """Members trust this one certificate, so there is no authority whose key could leak."""
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "shr-fed coordinator")])
    start = datetime.now(UTC) - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + CERTIFICATE_LIFE)
        .add_extension(x509.SubjectAlternativeName([_general_name(host)]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(_PEM).decode()


def fingerprint(pem: str) -> str:
    """128 bits, in groups that two people can compare over the phone."""
    return hashlib.sha256(pem.encode()).digest()[:16].hex("-", 2)


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
