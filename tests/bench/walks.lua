-- wrk script: readers walk a site side by side. load.py passes the arguments and counts on this order:
-- request n is step (n / readers) % steps of its visit, and a visit's first step has no referrer.

local site, paths, head, readers, steps
local STRIDES = 20 -- links by which readers leave each page

function init(arguments)
    next_request, readers, steps = tonumber(arguments[1]), tonumber(arguments[2]), tonumber(arguments[3])
    site, head = arguments[4], arguments[5]
    paths = {}
    for i = 6, #arguments do
        paths[#paths + 1] = arguments[i]
    end
end

-- A visitor strides through the list of pages, and so never follows a link twice.
local function page_of(visitor, step)
    local stride = 1 + math.floor(visitor / #paths) % STRIDES
    return paths[1 + (visitor + step * stride) % #paths]
end

function request()
    local turn = math.floor(next_request / readers)
    local visitor = next_request % readers + readers * math.floor(turn / steps)
    local step = turn % steps
    next_request = next_request + 1

    local low, middle, high = visitor % 256, math.floor(visitor / 256) % 256, math.floor(visitor / 65536)
    local source = "Sec-Fetch-Site: none"
    if step > 0 then
        source = "Sec-Fetch-Site: same-origin\r\nReferer: " .. site .. page_of(visitor, step - 1)
    end
    return string.format(
        "GET %s HTTP/1.1\r\n%s%s\r\nX-Forwarded-For: 10.%d.%d.%d\r\n"
            .. "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
            .. "Chrome/130.0.%d.0 Safari/537.36\r\n\r\n",
        page_of(visitor, step), head, source, low, middle, high + 1, visitor)
end

local only_thread

function setup(thread)
    only_thread = thread
end

function done(summary)
    local errors = summary.errors
    print(string.format('{"answered": %d, "failed": %d, "next_request": %d}', summary.requests,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout,
        only_thread:get("next_request")))
end
