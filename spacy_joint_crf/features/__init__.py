"""From text to integer columns, and from columns to hashed feature keys."""
