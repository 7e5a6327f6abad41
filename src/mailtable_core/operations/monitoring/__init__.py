"""Operations that report on feeds and on the installation."""
