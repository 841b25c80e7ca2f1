module mixed

go 1.18
