" Vim has a type named asl, for ACPI's source language, so this one has another name.
autocmd BufRead,BufNewFile *.asl set filetype=sounder
