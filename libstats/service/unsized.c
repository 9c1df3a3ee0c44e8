/*
 * The symbols that clients of release 0.1 call, which stand for that release's sizes. In the header
 * their names now belong to inline functions.
 */
#include <ais-stats/sampling.h>

enum {
    DEVICE_SIZE = 128,
    OFFER_SIZE = 32,
    SYMBOL_SIZE = 32,
    RECORD_SIZE = 64,
};

AIS_API __typeof__(ais_sampling_devices) unsized_devices __asm__("ais_sampling_devices");
AIS_API __typeof__(ais_sampling_query) unsized_query __asm__("ais_sampling_query");
AIS_API __typeof__(ais_sampling_symbol) unsized_symbol __asm__("ais_sampling_symbol");
AIS_API __typeof__(ais_buffer_create) unsized_buffer_create __asm__("ais_buffer_create");

enum ais_status unsized_devices(struct ais_sampling *context, struct ais_device *devices,
                                size_t capacity, size_t *count)
{
    return ais_sampling_devices_sized(context, devices, DEVICE_SIZE, capacity, count);
}

enum ais_status unsized_query(struct ais_sampling *context, uint32_t device,
                              struct ais_offer *offers, size_t capacity, size_t *count)
{
    return ais_sampling_query_sized(context, device, offers, OFFER_SIZE, capacity, count);
}

enum ais_status unsized_symbol(struct ais_sampling *context, const struct ais_stack *frame,
                               struct ais_symbol *symbol)
{
    return ais_sampling_symbol_sized(context, frame, symbol, SYMBOL_SIZE);
}

enum ais_status unsized_buffer_create(struct ais_sampling *context,
                                      const struct ais_buffer_options *options,
                                      struct ais_buffer **buffer)
{
    return ais_buffer_create_sized(context, options, RECORD_SIZE, buffer);
}
