"""What finds a proof. Nothing here is trusted, since the kernel checks what it finds."""
