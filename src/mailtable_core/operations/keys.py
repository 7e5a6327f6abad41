"""Rotating the key that stored secrets are encrypted with."""

from mailtable_core.context import Context
from mailtable_core.maintenance.key_rotation import reencrypt_secrets
from mailtable_core.operations.audit_log import record_audit_entry


async def rotate_keys(ctx: Context) -> int:
    """Encrypt every stored secret again with the newest key, and return how many there are."""
    secret_count = await ctx.state.write(reencrypt_secrets, ctx.cipher)
    await record_audit_entry(ctx, "rotate keys", secrets=secret_count)
    return secret_count
