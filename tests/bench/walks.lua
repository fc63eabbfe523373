-- wrk script: readers walk a site side by side. load.py passes the arguments and counts on this order:
-- request n is step (n / readers) % steps of its visit, and a visit's first step has no referrer.

local readers, steps, pause, kind, prefix, site, head, pattern, pages
local paths = {}
local STRIDES = 20 -- links by which readers leave each page
local FRESH_ADDRESS_EVERY = 4

function init(arguments)
    next_request, readers, steps = tonumber(arguments[1]), tonumber(arguments[2]), tonumber(arguments[3])
    pause, kind, prefix, site, head = tonumber(arguments[4]), arguments[5], arguments[6], arguments[7], arguments[8]
    for i = 9, #arguments do
        paths[#paths + 1] = arguments[i]
    end
    pages = #paths
    if paths[1]:find("%%d") then -- a pattern, and how many pages it numbers
        pattern, pages = paths[1], tonumber(paths[2])
    end
    if pause == 0 then
        delay = nil -- wrk looks for it after init, and is slower with it
    end
end

function delay()
    return math.random(0, 2 * pause)
end

-- A visitor strides through the list of pages, and so never follows a link twice.
local function page_of(visitor, step)
    local stride = 1 + math.floor(visitor / pages) % STRIDES
    if pattern then
        return pattern:format(1 + (visitor * 7919 + step * stride) % pages)
    end
    local path = paths[1 + (visitor + step * stride) % pages]
    if kind == "fresh" and (visitor + step) % FRESH_ADDRESS_EVERY == 0 then
        return path .. "?n=" .. visitor .. "-" .. step
    end
    return path
end

function request()
    local turn = math.floor(next_request / readers)
    local visitor = next_request % readers + readers * math.floor(turn / steps)
    local step = turn % steps
    next_request = next_request + 1

    local low, middle, high = visitor % 256, math.floor(visitor / 256) % 256, math.floor(visitor / 65536)
    local reader = string.format(
        "X-Forwarded-For: 10.%d.%d.%d\r\nUser-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 "
            .. "(KHTML, like Gecko) Chrome/130.0.%d.0 Safari/537.36\r\n",
        low, middle, high + 1, visitor)
    if kind == "beacons" then -- as the script reports a page that came from the browser's cache
        local body = "kind=view&url=" .. page_of(visitor, step)
        body = step > 0 and body .. "&referrer=" .. page_of(visitor, step - 1) or body
        return string.format("POST /_wornpath/beacon HTTP/1.1\r\n%s%sSec-Fetch-Site: same-origin\r\n"
            .. "Content-Length: %d\r\n\r\n%s", head, reader, #body, body)
    end
    local source = "Sec-Fetch-Site: none"
    if step > 0 then
        source = "Sec-Fetch-Site: same-origin\r\nReferer: " .. site .. page_of(visitor, step - 1)
    end
    return string.format("GET %s%s HTTP/1.1\r\n%s%s\r\n%s\r\n", prefix, page_of(visitor, step), head, source, reader)
end

local only_thread

function setup(thread)
    only_thread = thread
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format(
        '{"answered": %d, "seconds": %f, "median": %d, "slow": %d, "failed": %d, "next_request": %d}',
        summary.requests, summary.duration / 1e6, latency:percentile(50), latency:percentile(99),
        errors.connect + errors.read + errors.write + errors.status + errors.timeout,
        only_thread:get("next_request")))
end
