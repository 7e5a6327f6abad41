"""The roles, in ascending order. Each includes the permissions of those before it."""

from typing import Literal, get_args

UserRole = Literal["viewer", "editor", "admin"]
USER_ROLES: tuple[UserRole, ...] = get_args(UserRole)


def has_required_role(role: UserRole, required_role: UserRole) -> bool:
    return USER_ROLES.index(role) >= USER_ROLES.index(required_role)
